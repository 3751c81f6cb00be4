import datetime
import decimal
import uuid
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from glassnet.base.errors import GlassnetError


@pytest.fixture
def workbook(tmp_path):
    """Save frames as sheets, then let `edit` change the last one."""

    def save(sheets, edit=lambda sheet: None, **options):
        with pd.ExcelWriter(tmp_path / "flats.xlsx", engine="openpyxl") as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False, **options)
            edit(writer.book.worksheets[-1])
        return tmp_path / "flats.xlsx"

    return save


def test_xlsx(read, workbook, flats, assert_flats):
    assert_flats(read(workbook({"a": flats})))


def test_xls(read):
    """Its second sheet has a title, then for n = 1 to 12: n / 4, odd or even, n March 2020, and n²."""
    table, n = read(Path(__file__).with_name("old_format.xls")), np.arange(1, 13)
    assert table.features["quarter"].tolist() == list(n / 4)
    assert table.features["parity"].tolist() == ["odd", "even"] * 6
    assert table.features["day"].tolist() == list(pd.date_range("2020-03-01", periods=12))
    assert table.targets.tolist() == list(n**2)


def test_a_table_away_from_the_corner_keeps_its_row_numbers(read, workbook, flats, assert_flats):
    total = pd.DataFrame({"city": ["Total 2023"], "price": [flats["price"].sum()]})
    table = read(workbook({"a": pd.concat([flats, total])}, startrow=3, startcol=4))
    assert_flats(table)
    assert table.source_rows.tolist() == list(range(5, 29))


def test_numbers_stored_as_text(read, workbook, flats, assert_flats):
    assert_flats(read(workbook({"a": flats.astype(str)})))


def test_stored_numbers_among_text_with_decimal_commas(read, workbook, flats):
    table = read(workbook({"a": flats.assign(area=[1.234, "1.234,5"] * 12)}))
    assert table.features["area"].tolist() == [1.234, 1234.5] * 12


def test_error_cells_are_missing(read, workbook, flats):
    table = read(workbook({"a": flats}, lambda sheet: sheet.cell(3, 2, "#DIV/0!")))
    assert np.flatnonzero(table.features["area"].isna()).tolist() == [1]


def test_a_cell_merged_downwards_fills_its_rows(read, workbook, flats):
    table = read(workbook({"a": flats}, lambda sheet: sheet.merge_cells("A2:A4")))
    assert table.features["city"][:5].tolist() == ["Zürich"] * 4 + ["New York"]


def test_formulas_that_were_never_calculated(read, workbook, flats):
    with pytest.raises(GlassnetError, match="open and save the workbook"):
        read(workbook({"a": flats.assign(price="=B2*2")}))


def test_choosing_a_sheet(read, workbook, flats):
    path = workbook({"About": pd.DataFrame({"by": ["me"]}), "2023": flats, "Later ": flats[:12]})
    rows = [len(read(path, sheet=sheet).targets) for sheet in (None, 2023, 3, "later")]
    assert rows == [24, 24, 12, 12]
    with pytest.raises(GlassnetError, match='no sheet "Lator"; did you mean "Later "'):
        read(path, sheet="Lator")


def test_a_hidden_sheet_comes_last(read, workbook, flats):
    path = workbook({"old": flats[:12], "new": flats})
    book = openpyxl.load_workbook(path)
    book.active, book["old"].sheet_state = 1, "hidden"
    book.save(path)
    assert len(read(path).targets) == 24


def test_the_format_comes_from_the_content(read, workbook, flats, assert_flats):
    assert_flats(read(workbook({"a": flats}).read_bytes(), name="export.xls"))
    assert_flats(read(flats.to_csv(index=False, sep="\t"), name="export.xls"))


def test_a_workbook_cut_short(read, workbook, flats):
    with pytest.raises(GlassnetError, match="damaged"):
        read(workbook({"a": flats}).read_bytes()[:2000], name="cut.xlsx")


def test_parquet_with_an_index_from_pandas(read, flats, assert_flats):
    assert_flats(read(flats.set_axis(np.arange(24) ** 2).to_parquet(), name="a.parquet"))


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ([decimal.Decimal("1.250"), decimal.Decimal("2.125")], [1.25, 2.125]),
        (pd.Categorical(["b", "a"]), ["b", "a"]),
        ([True, False], ["true", "false"]),
        (pd.to_timedelta([-90, 120_000], "m"), [-1.5, 2000]),
        ([datetime.time(6, 30), datetime.time(23)], [6.5, 23]),
        (
            pd.to_datetime(["2020-01-01 12:00", "2020-07-01 12:00"]).tz_localize("Europe/Paris"),
            [pd.Timestamp("2020-01-01 11:00"), pd.Timestamp("2020-07-01 10:00")],
        ),
        ([uuid.UUID(int=1), uuid.UUID(int=2**127)], [str(uuid.UUID(int=1)), str(uuid.UUID(int=2**127))]),
    ],
    ids=["decimal", "categorical", "boolean", "duration", "time", "zone", "uuid"],
)
def test_parquet_types(read, flats, stored, expected):
    flats["c"] = pd.concat([pd.Series(stored)] * 12, ignore_index=True)
    assert read(flats.to_parquet(), name="a.parquet").features["c"].tolist() == expected * 12
