import re

import numpy as np
import pandas as pd
import pytest

from glassnet.base.errors import GlassnetError

AMOUNTS = [f"{number * 1.25:.2f}" for number in range(3, 27)]


def with_cell(cell, cells=AMOUNTS):
    """`cell` lands in row 7 of the file."""
    return [*cells[:5], cell, *cells[6:]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\u00a0234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,200.50", "-$3", "($4.00)"], [1200.5, -3, -4]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["45%", "7.5 %"], [0.45, 0.075]),
        (["−5", "+3", "2-", ".5", "1E3"], [-5, 3, -2, 0.5, 1000]),
        (["'12", '="7"', "２５.５"], [12, 7, 25.5]),
        ([f"{kilos} kg" for kilos in range(60, 84, 2)], list(range(60, 84, 2))),
        (["1.5", "NA", "n/a", "-", "#DIV/0!", "", "2"], [1.5, *[np.nan] * 5, 2]),
    ],
    ids=str,
)
def test_spellings_of_numbers(read_column, cells, values):
    table, _ = read_column(cells)
    np.testing.assert_allclose(table.features["c"][: len(values)], values)


def test_a_mark_that_could_be_either_needs_the_option(read_column):
    with pytest.raises(GlassnetError, match=r'"1\.234" in row 2 .* decimal=point or decimal=comma'):
        read_column(["1.234", "5.678"], sep=";")
    firsts = [
        read_column(["1.234", "5.678"], sep=";", decimal=x)[0].features["c"][0] for x in ("point", "comma")
    ]
    assert firsts == [1.234, 1234]


def test_another_column_settles_the_decimal_mark(read, flats):
    text = flats.assign(rooms=["1.234", "5.678"] * 12).to_csv(index=False, sep=";", decimal=",")
    assert read(text).features["rooms"][0] == 1234


@pytest.mark.parametrize("cells", [AMOUNTS, list("123" * 8)], ids=["many values", "few values"])
def test_a_stray_word_is_missing_and_reported(read_column, cells):
    table, note = read_column(with_cell("pending", cells))
    assert np.flatnonzero(table.features["c"].isna()).tolist() == [5]
    assert note.kind == "number"
    assert '"pending" in row 7, read as missing' in note.note


@pytest.mark.parametrize("cell", ["<5", "1O", "12 kg", "1,5", "2024-01-01", "٣", "inf", "-Infinity", "1e200"])
def test_a_cell_whose_value_would_be_lost_is_refused_with_a_cure(read_column, cell):
    with pytest.raises(GlassnetError, match=f'"{re.escape(cell)}" in row 7; .*missing='):
        read_column(with_cell(cell))
    assert read_column(with_cell(cell), missing=cell)[0].features["c"].isna().sum() == 1


@pytest.mark.parametrize("cells", [with_cell("5%"), ["$5", "€6"]], ids=["percent", "currency"])
def test_mixed_units_are_refused(read_column, cells):
    with pytest.raises(GlassnetError, match="mixes units"):
        read_column(cells)


def test_amounts_in_several_units_are_reported(read_column):
    _, note = read_column([f"{number}{'KM'[number % 2]}" for number in range(12)])
    assert "write them all in one unit" in note.note


def test_a_scale_with_a_word_is_categories_unless_told(read_column):
    table, note = read_column(["1", "2", "more"])
    assert table.features["c"][:3].tolist() == ["1", "2", "more"]
    assert "numbers=c" in note.note
    assert read_column(["1", "2", "more"], numbers="c")[0].features["c"].isna().sum() == 8


def test_a_number_that_marks_missing_values(read_column):
    cells = ["1.5", "-200", "2.5", "-200.0"]
    assert "give missing=-200" in read_column(cells)[1].note
    for options in ({}, {"categories": "c"}):
        table, _ = read_column(cells, missing=-200, **options)
        assert table.features["c"].isna().tolist() == [False, True] * 12


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d. %m. %Y", "%d-%b-%y", "%B %d, %Y"),
        *("%A, %d %B %Y", "%Y%m%d", "%Y年%m月%d日", "%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %I:%M %p"),
        *("%Y-%m-%d %H:%M%z", "%a, %d %b %Y %H:%M:%S GMT", "%b %Y"),
    ],
)
def test_dates_agree_with_pandas(read_column, spelling):
    cells = pd.date_range("1999-12-05 00:10", periods=24, freq="1013h", tz="-03:30").strftime(spelling)
    expected = pd.to_datetime(cells, format=spelling, utc=True).tz_localize(None)
    assert read_column(cells, "date")[0].features["date"].tolist() == expected.tolist()


def test_a_date_that_could_be_either_needs_the_option(read_column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(GlassnetError, match="date_order=dmy or date_order=mdy"):
        read_column(cells)
    assert [read_column(cells, date_order=x)[0].features["c"][0].month for x in ("dmy", "mdy")] == [2, 1]


@pytest.mark.parametrize("cell", ["31/04/2024", "03/25/2024"])
def test_an_impossible_date_is_refused(read_column, cell):
    with pytest.raises(GlassnetError, match=f'"{cell}" in row 7'):
        read_column(with_cell(cell, ["13/03/2024", "14/03/2024"] * 12))


def test_times_are_hours(read_column):
    table, _ = read_column(["18.00.00", "6:30", "12:15 AM", "1:45 pm"])
    assert table.features["c"][:4].tolist() == [18, 6.5, 0.25, 13.75]


def test_spellings_of_a_category_merge_unless_told(read_column):
    cells = ["New York", " new  york", "New York", "Paris"]
    table, note = read_column(cells)
    assert table.features["c"][:4].tolist() == ["New York"] * 3 + ["Paris"]
    assert "1 spelling merged" in note.note
    assert read_column(["AA", "Aa", "aa"], categories="c")[0].features["c"][:3].tolist() == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    "cells",
    [["None", "Low", "-"], ["1-5", "6-10"], ["4G", "5G"], ["Na", "K"], ["1.1", "1.10", *"abc"]],
    ids=str,
)
def test_categories_that_look_like_something_else(read_column, cells):
    assert read_column(cells)[0].features["c"][: len(cells)].tolist() == cells


@pytest.mark.parametrize(
    ("name", "cells", "kind", "used"),
    [
        ("c", range(1, 25), "identifier", False),
        ("c", range(1001, 1025), "identifier", False),
        ("c", [f"A{number}" for number in range(24)], "identifier", False),
        ("c", [f"040{number**3:06}" for number in range(24)], "identifier", False),
        ("PassengerId", range(50, 290, 10), "identifier", False),
        ("order no", range(50, 290, 10), "identifier", False),
        ("c", [f"the tenant of flat {number} called twice" for number in range(24)], "text", False),
        ("c", [5], "constant", False),
        ("c", ["", "NA"], "empty", False),
        ("c", np.arange(24) ** 2 + 20, "target", False),
        ("zip", [10001, 94110], "category", True),
        ("c", ["02134", "94110"], "category", True),
        ("year", range(1990, 2014), "number", True),
        ("paid", range(50, 290, 10), "number", True),
        ("index", AMOUNTS, "number", True),
        ("room number", [1, 2, 3], "number", True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_which_columns_are_features(read_column, name, cells, kind, used):
    table, note = read_column(cells, name)
    assert (note.kind, note.used, name in table.features) == (kind, used, used)


def test_options_overrule_the_reader(read_column):
    assert read_column(range(1, 25), numbers="C")[1].kind == "number"
    assert read_column([1, 2, 3], categories=["c"])[1].kind == "category"
    assert read_column([1, 2, 3], drop="c")[1].kind == "dropped"
    with pytest.raises(GlassnetError, match='no column "cc"; did you mean "c"'):
        read_column([1, 2, 3], drop="cc")
