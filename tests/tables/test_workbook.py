import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from glassnet.base.errors import GlassnetError
from glassnet.tables.datasets import BODY_FAT_TARGET, body_fat
from glassnet.tables.encoding import Encoder
from glassnet.tables.workbook import write_workbook

TEXTS = [
    *("<script>alert(1)</script>", "=1+1", "{=1+1}", "@SUM(A1)", "$x^$", "${oc.env:HOME}", "../a/b\\c"),
    *('say "hi", it\'s', "東京", "مرحبا", "<r><t>x</t></r>", "mailto:a@example.org"),
]


@pytest.fixture
def awkward():
    return pd.DataFrame(dict.fromkeys(TEXTS, TEXTS * 2)).assign(price=np.arange(24.0) ** 2)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_names_and_categories_are_read_unchanged(read, awkward, tmp_path, suffix):
    path = tmp_path / f"${{x}} <b>.{suffix}"
    if suffix == "xlsx":
        write_workbook(path, {"a": awkward})
    else:
        getattr(awkward, f"to_{suffix}")(path, index=False)
    table = read(path)
    assert table.features.to_dict("list") == dict.fromkeys(TEXTS, TEXTS * 2)
    encoder = Encoder.fit(table, np.arange(24))
    np.testing.assert_array_equal(
        encoder.encode(encoder.parse_frame(awkward)), encoder.encode(table.features)
    )


def test_text_is_written_as_text(awkward, tmp_path):
    write_workbook(tmp_path / "a.xlsx", {"a": awkward[TEXTS].astype("category")})
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx")["a"])
    assert [cell.value for cell in rows[0]] == [row[0].value for row in rows[1:13]] == TEXTS
    assert {(cell.data_type, cell.hyperlink) for row in rows for cell in row} == {("s", None)}


def test_values_keep_their_types(tmp_path):
    day, early = pd.Timestamp("2024-02-29 12:30"), "1850-01-01 00:00:00"
    frame = pd.DataFrame(
        {"x": [1.5, np.nan, -np.inf], "n": [1, 2, 3], "day": [day, None, pd.Timestamp(early)]}
    )
    write_workbook(tmp_path / "a.xlsx", {"a": frame})
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx")["a"].values)
    assert rows == [("x", "n", "day"), (1.5, 1, day), (None, 2, None), ("-inf", 3, early)]


def test_sheet_names_become_ones_that_excel_allows(flats, tmp_path):
    write_workbook(tmp_path / "a.xlsx", dict.fromkeys(["a/b", "A:B", "x" * 40], flats))
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames == ["a_b", "A_B 2", "x" * 31]


def test_a_workbook_does_not_record_when_it_was_written(flats, tmp_path):
    write_workbook(tmp_path / "a.xlsx", {"a": flats})
    properties = openpyxl.load_workbook(tmp_path / "a.xlsx").properties
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        years = {part.date_time[0] for part in archive.infolist()}
    assert years | {properties.created.year, properties.modified.year} == {1980}


def test_more_rows_than_excel_holds(tmp_path):
    with pytest.raises(GlassnetError, match="more than Excel holds"):
        write_workbook(tmp_path / "a.xlsx", {"a": pd.DataFrame({"x": np.zeros(2**20)})})
    assert not list(tmp_path.iterdir())


def test_body_fat(read, tmp_path):
    write_workbook(tmp_path / "a.xlsx", {"body fat": body_fat()})
    table = read(tmp_path / "a.xlsx", BODY_FAT_TARGET)
    assert table.features.shape == (252, 14)
    assert (table.targets[0], *table.features.loc[0, ["age", "weight", "abdomen"]]) == (
        12.6,
        23,
        154.25,
        85.2,
    )
