"""Splits that follow a table's structure, columns that leak, and cells that are wild."""

import numpy as np
import pandas as pd
import pytest

from glassnet.base.errors import GlassnetError
from glassnet.tables.encoding import Encoder
from glassnet.tables.leaks import find_leaks
from glassnet.tables.reading import read_table
from glassnet.tables.settings import Reading
from glassnet.tables.splitting import RANDOM, choose_scheme, split_rows

ROWS = 600
SUBJECT = np.arange(ROWS) % 30
DAYS = pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(ROWS) // 4, "D")


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 3)).round(4), columns=["a", "b", "price"])


@pytest.fixture
def split(read):
    def run(frame, wanted="auto", group=None, time=None, **reading):
        table = read(frame.to_csv(index=False), **reading)
        scheme = choose_scheme(table, wanted, group=group, time=time)
        rows = split_rows(table, scheme, test_fraction=0.3, seed=0)
        return scheme, frame.iloc[rows.train], frame.iloc[rows.test]

    return run


def test_copies_stay_on_one_side(frame, split):
    scheme, train, test = split(pd.concat([frame[:150]] * 4))
    assert (scheme.method, len(test), {*train["a"]} & {*test["a"]}) == ("group", 180, set())


def test_equal_rows_of_a_few_categories_are_split_as_any_others(frame, split):
    few = pd.DataFrame(
        {"a": frame["a"] > 0, "b": frame["b"].round(), "price": frame["a"] + frame["price"] > 0}
    )
    (scheme, _, test), (_, _, at_random) = split(few), split(few, "random")
    assert (scheme.method, [*test.index]) == ("random", [*at_random.index])


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Patient ID": SUBJECT}, {}),
        ({"subject#": SUBJECT}, {"drop": "subject#"}),
        ({"user": [f"u{x}" for x in np.arange(ROWS) // 1.5]}, {}),  # too many to be a feature
        ({"nr": SUBJECT + 7, "weight": 50 + SUBJECT % 11, "sex": SUBJECT % 2}, {}),
        ({"who": [f"p{x}" for x in SUBJECT], "height": 1.5 + SUBJECT / 97}, {}),
        ({"shop": SUBJECT}, {"group": "Shop"}),
    ],
    ids=lambda x: ",".join(x),
)
def test_test_subjects_are_unseen(frame, split, columns, options):
    name, frame = next(iter(columns)), frame.assign(**columns).sample(frac=1, random_state=0)
    scheme, train, test = split(frame, **options)
    assert (scheme.method, scheme.column, {*train[name]} & {*test[name]}) == ("group", name, set())
    assert len(test) == pytest.approx(180, abs=20)


@pytest.mark.parametrize(
    "columns",
    [
        {"shop": [f"s{x}" for x in SUBJECT]},
        {"city": [f"c{x}" for x in SUBJECT], "state": [f"s{x % 4}" for x in SUBJECT]},
        {"hour": SUBJECT, "night": SUBJECT < 6, "rush": SUBJECT % 9 == 0},
        {"customers": SUBJECT},
        {"household": SUBJECT % 7},
        {"born": np.random.default_rng(0).permutation(DAYS)},
    ],
    ids=lambda x: ",".join(x),
)
def test_ordinary_columns_leave_the_split_random(frame, split, columns):
    assert split(frame.assign(**columns))[0].method == "random"


@pytest.mark.parametrize(
    ("days", "options"),
    [
        (DAYS, {}),
        (DAYS[::-1], {"drop": "day"}),
        (np.concatenate([DAYS[::2], DAYS[1::2]]), {}),
        (np.random.default_rng(0).permutation(DAYS), {"wanted": "time"}),
        (np.arange(ROWS)[::-1], {"time": "day"}),
    ],
)
def test_test_rows_are_the_latest(frame, split, days, options):
    scheme, train, test = split(frame.assign(day=days), **options)
    assert (scheme.method, len(test)) == ("time", 180)
    assert train["day"].max() < test["day"].min()


def test_classes_keep_their_share_among_groups(frame, split):
    _, _, test = split(frame.assign(patient=SUBJECT, price=np.where(SUBJECT < 10, "ill", "well")))
    assert test["price"].value_counts().to_dict() == {"well": 120, "ill": 60}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wanted": "time"}, "name it with time=COLUMN"),
        ({"wanted": "group"}, "name it with group=COLUMN"),
        ({"time": "kind"}, "holds text"),
        ({"group": "kinds"}, 'did you mean "kind"'),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(frame, split, options, message):
    with pytest.raises(GlassnetError, match=message):
        split(frame.assign(kind=["x", "y"] * 300), **options)


def test_columns_that_give_the_target_away_are_found_and_strong_ones_are_not(frame, read):
    left = frame["a"] + 0.5 * frame["b"] > 1
    frame = frame.assign(price=left, reason=frame["b"].where(left), code=np.where(left, "L", frame["b"] > 0))
    table = read(frame.to_csv(index=False))
    leaks = find_leaks(table, split_rows(table, RANDOM, test_fraction=0.3, seed=0))
    assert {(leak.column, leak.by_presence) for leak in leaks} == {("reason", True), ("code", False)}


def test_a_wild_feature_is_named_and_a_wild_target_is_left_out(frame, read):
    frame.loc[5, "a"], frame.loc[9, "price"] = 123, -456
    table = read(frame.assign(b=np.exp(2 * frame["b"])).to_csv(index=False))
    a, b, price = (" ".join(note.doubts) for note in table.columns)
    assert ("123 in row 7" in a, b, "-456 in row 11" in price) == (True, "", True)
    assert (table.left_out, table.features["a"].max()) == ({"wild target": 1}, 123)
    assert read(frame.to_csv(index=False), numbers="price").targets.min() == -456


@pytest.mark.parametrize("repeats", [1, 4])
def test_codes_are_not_doubted_as_amounts(frame, read, repeats):
    codes = [f"{7000 + x}-{'VHQRS'[x % 5]}{'ABCDEFG'[x % 7]}" for x in np.arange(ROWS) // repeats]
    assert not any(note.doubts for note in read(frame.assign(key=codes).to_csv(index=False)).columns)


@pytest.mark.parametrize("signal", [0, 3])
def test_thousands_of_levels_carry_their_signal_and_none_of_the_rows_own_target(read, signal):
    random = np.random.default_rng(0)
    level, noise = random.integers(1000, size=10_000), random.normal(size=10_000)
    effect = signal * random.normal(size=1000)[level]
    table = read(
        pd.DataFrame({"shop": [f"s{x}" for x in level], "price": effect + noise}).to_csv(index=False)
    )
    encoder = Encoder.fit(table, train := np.arange(7000))
    assert (encoder.codes[0].means is not None) == bool(signal)
    if signal:
        assert np.corrcoef(encoder.encode(table.features)[7000:, -1], effect[7000:])[0, 1] > 0.9
        assert abs(np.corrcoef(encoder.for_training(table, train)[:, -1], noise[:7000])[0, 1]) < 0.03


@pytest.mark.parametrize(("slope", "has_trend"), [(0, False), (0.01, True)])
def test_time_is_an_input_only_if_it_helps_to_predict_ahead(frame, read, slope, has_trend):
    table = read(frame.assign(day=DAYS, price=frame["price"] + slope * np.arange(ROWS)).to_csv(index=False))
    rows = np.arange(ROWS)
    encoder = Encoder.fit(table, rows).without_false_trend(table, "day", rows, rows // 15)
    assert encoder.encode(table.features)[:, 2].any() == has_trend


def test_a_test_file_may_be_saved_in_another_way(frame, tmp_path, defaults):
    frame[:400].to_csv(tmp_path / "a.csv", index=False)
    frame[400:].iloc[:, ::-1].rename(columns=str.upper).to_csv(
        tmp_path / "b.csv", sep=";", decimal=",", index=False
    )
    table = read_table(tmp_path / "a.csv", "price", Reading(**defaults), test_file=tmp_path / "b.csv")
    assert table.rows_from_test_file == 200
    pd.testing.assert_frame_equal(table.features.assign(price=table.targets), frame)


def test_a_count_within_families_is_not_taken_for_the_subject(frame, split):
    family = np.sort(np.random.default_rng(0).integers(150, size=ROWS))
    frame = frame.assign(home=[f"h{x}" for x in family], father=160 + family % 31, mother=150 + family % 23)
    frame["child no."] = frame.groupby("home").cumcount() + 1
    assert split(frame.sample(frac=1, random_state=0))[0].column == "home"
