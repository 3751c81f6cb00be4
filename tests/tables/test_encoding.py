import io

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from glassnet.base import storage
from glassnet.base.errors import GlassnetError
from glassnet.tables.encoding import Encoder
from glassnet.tables.splitting import RANDOM, split_rows
from glassnet.tables.table import Table

TRAIN = np.arange(16)


def inputs_of(name, table, train=TRAIN):
    encoder = Encoder.fit(table, train)
    return encoder.encode(table.features)[:, encoder.players[encoder.names.index(name)]]


def test_agrees_with_scikit_learn_fitted_on_the_training_rows(read, flats):
    table = read(flats.to_csv(index=False))
    one_hot = OneHotEncoder(sparse_output=False).fit_transform(flats[["city"]])
    numbers = flats[["area", "rooms"]].assign(sold=flats["sold"].astype("int64")).to_numpy(float)
    expected = [one_hot - one_hot[TRAIN].mean(0), StandardScaler().fit(numbers[TRAIN]).transform(numbers)]
    encoder = Encoder.fit(table, TRAIN)
    np.testing.assert_allclose(encoder.encode(table.features), np.hstack(expected), atol=1e-6)
    assert encoder.names == ["city", "area", "rooms", "sold"]
    assert encoder.players == [[0, 1, 2], [3], [4], [5]]


def test_a_missing_number_is_the_mean_and_a_flag(read_column):
    table, _ = read_column([2, 6, "", ""])
    assert inputs_of("c", table)[:3].tolist() == [[-1, -0.5], [1, -0.5], [0, 0.5]]


@pytest.mark.parametrize("cells", [[5] * 16 + [9] * 8, ["a", "b"] * 8 + ["new"] * 8], ids=["number", "label"])
def test_what_training_never_saw_is_zero(read_column, cells):
    assert not inputs_of("c", read_column(cells)[0])[16:].any()


def test_rare_and_unseen_levels_share_an_input(read_column):
    table, _ = read_column(["a", "b"] * 7 + ["p", "q"] + ["new"] * 8)
    assert (16 * inputs_of("c", table)[13:17]).tolist() == [[-7, 9, -2], *[[-7, -7, 14]] * 3]


def test_a_wild_test_value_stays_finite(read_column):
    assert inputs_of("c", read_column([1, 2] * 11 + [1, 1e90])[0])[-1] == 1e6


def test_dates_show_the_day_of_the_week(read):
    days = pd.date_range("2024-01-01", periods=70)
    table = read(pd.DataFrame({"day": days, "price": days.day_of_week}).to_csv(index=False))
    weekly = inputs_of("day", table, np.arange(70))[:, 1:]
    np.testing.assert_allclose(weekly[7:], weekly[:-7], atol=1e-6)
    assert len(np.unique(weekly.round(3), axis=0)) == 7


@pytest.mark.parametrize(
    "options", [{}, {"dtype": str}, {"decimal": ",", "parse_dates": ["sold"], "dayfirst": True}], ids=str
)
@pytest.mark.parametrize(
    "dtypes", [{}, {"dtype_backend": "numpy_nullable"}, {"dtype_backend": "pyarrow"}], ids=str
)
def test_raw_rows_encode_as_the_table_did(read, flats, options, dtypes):
    flats["zip"] = ["01234", "94110", None] * 8
    flats["shop id"] = ["12345678901", "12345678902", None] * 8
    flats["garden"] = ["TRUE", "FALSE"] * 12
    flats["share"] = ["5%", "7,5%", "-"] * 8
    flats["depth"] = [1.5, -200, 2.5] * 8
    text = flats.to_csv(index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    table = read(text, missing=-200)
    encoder = Encoder.fit(table, TRAIN)
    raw = (
        pd.read_csv(io.StringIO(text), sep=";", **options, **dtypes)
        .iloc[::-1, ::-1]
        .rename(columns=str.upper)
    )
    expected = encoder.encode(table.features)[::-1]
    assert len(encoder.names) == 9
    for rows in (slice(None), slice(1), slice(0)):
        np.testing.assert_array_equal(encoder.encode(encoder.parse_frame(raw[rows])), expected[rows])


def test_raw_rows_that_cannot_be_read(read, flats):
    encoder = Encoder.fit(read(flats.to_csv(index=False)), TRAIN)
    with pytest.raises(GlassnetError, match='no column "area"'):
        encoder.parse_frame(flats.drop(columns="area"))
    with pytest.raises(GlassnetError, match='"big" in row 1'):
        encoder.parse_frame(flats.assign(area="big"))


def test_a_table_and_its_encoder_survive_saving(read, flats, tmp_path):
    table = read(flats.assign(floor=["10th", "9th", None] * 8).to_csv(index=False))
    encoder = Encoder.fit(table, TRAIN)
    storage.save(tmp_path / "table", table)
    storage.save(tmp_path / "encoder.safetensors", encoder)
    loaded = storage.load(tmp_path / "table", Table)
    pd.testing.assert_frame_equal(loaded.features, table.features)
    assert (loaded.columns, loaded.targets.tolist()) == (table.columns, table.targets.tolist())
    assert storage.load(tmp_path / "encoder.safetensors", Encoder) == encoder


def test_a_split_is_a_seeded_partition(read, flats):
    table = read(flats.to_csv(index=False))
    first, again, other = (split_rows(table, RANDOM, test_fraction=0.3, seed=seed) for seed in (0, 0, 1))
    assert sorted([*first.train, *first.test]) == list(range(24))
    assert len(first.test) == len(other.test) == 8  # 7.2 rounded up, as in scikit-learn
    assert first.test.tolist() == again.test.tolist() != other.test.tolist()


@pytest.mark.parametrize(("fraction", "tested"), [(0.25, [4, 2, 0]), (0.99, [15, 6, 0])])
def test_classes_keep_their_share_and_a_training_row(read_column, fraction, tested):
    table, _ = read_column("a" * 16 + "b" * 7 + "c", target="c")
    split = split_rows(table, RANDOM, test_fraction=fraction, seed=0)
    assert np.bincount(table.targets[split.test], minlength=3).tolist() == tested
