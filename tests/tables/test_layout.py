import numpy as np
import pandas as pd
import pytest

from glassnet.base.errors import GlassnetError

FOOTER = "note or total under the table"


@pytest.fixture
def lines(flats):
    return flats.to_csv(index=False).splitlines()


@pytest.mark.parametrize(
    "above",
    [
        ["Flats sold, by city", ""],
        ["price"],
        ["Report,,,,", "Made by,me,,,", ",,,,"],
        ["# exported 2024-01-01"],
        ["sep=,"],
        ["Place,Size,,Sale,"],
    ],
    ids=str,
)
def test_rows_above_the_header(read, lines, assert_flats, above):
    table = read("\n".join(above + lines))
    assert_flats(table)
    assert table.source_rows[0] == len(above) + 2


@pytest.mark.parametrize("units", [",m²,,,EUR", "name,m2,count,date,(1000)"])
def test_a_row_of_units(read, lines, assert_flats, units):
    table = read("\n".join([lines[0], units, *lines[1:]]))
    assert_flats(table)
    assert "Row 2 continues the header." in table.notes


@pytest.mark.parametrize(
    ("below", "left_out"),
    [
        (["Source: land registry"], {FOOTER: 1}),
        (["Total,1,2,,3"], {FOOTER: 1}),
        (["Average:,1,2,,3", "", "* provisional,,,,"], {FOOTER: 2, "blank": 1}),
        (["", "Key", "a,b,c,d,e", "x,1,2,2020-01-01,3"], {"note or second table": 3, "blank": 1}),
    ],
    ids=str,
)
def test_rows_under_the_table(read, lines, assert_flats, below, left_out):
    table = read("\n".join(lines + below))
    assert_flats(table)
    assert table.left_out == left_out


def test_a_total_without_a_label(read, flats):
    numbers = flats[["area", "price"]]
    assert read(pd.concat([numbers, numbers.sum().to_frame().T]).to_csv(index=False)).left_out == {FOOTER: 1}


def test_rows_of_statistics(read, flats, assert_flats):
    statistics = flats[["area", "price"]].agg(["mean", "min", "max"]).reset_index(names="city")
    assert_flats(read(pd.concat([flats, statistics]).to_csv(index=False)))


def test_subtotals(read, flats, assert_flats):
    blocks = []
    for block in (flats[:8], flats[8:16], flats[16:]):
        blocks += [block, pd.DataFrame({"city": ["Region total"], "price": [block["price"].sum()]})]
    table = read(pd.concat(blocks).to_csv(index=False))
    assert_flats(table)
    assert sum(table.left_out.values()) == 3


@pytest.mark.parametrize("name", ["Max", "Total Energies", "Min"])
def test_a_last_row_that_only_sounds_like_a_summary(read, flats, name):
    flats.loc[23, "city"] = name
    assert read(flats.to_csv(index=False)).left_out == {}


def test_a_category_called_total(read):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"repair": ["partial", "total"] * 50, "price": random.integers(2, 6, 100)})
    assert read(frame.to_csv(index=False)).left_out == {}


def test_blank_rows_headings_and_a_repeated_header(read, lines, assert_flats):
    table = read("\n".join([*lines[:5], "", ",,,,", "Second half", lines[0], *lines[5:]]))
    assert_flats(table)
    assert table.left_out == {"blank": 2, "heading or note": 1, "repeated header": 1}


def test_a_longer_table_under_the_first_is_not_dropped(read, lines):
    text = "\n".join([*lines[:12], "", "town,size,beds,day,cost", *lines[1:]])
    with pytest.raises(GlassnetError, match="another table seems to start in row 14"):
        read(text)
    assert len(read(text, "cost", header_row=14).targets) == 24


def test_columns_without_names(read, flats, assert_flats):
    table = read(flats.to_csv().replace("\n", ",,\n"))
    assert_flats(table)
    assert [note.name for note in table.columns if note.kind == "unnamed"] == ["column 1"]


def test_years_as_column_names(read, flats):
    text = flats[["city", "area", "price"]].to_csv(index=False, header=["city", "2019", "2020"])
    assert list(read(text, "2020").features) == ["city", "2019"]


def test_repeated_names_are_numbered_as_pandas_does(read, flats):
    text = flats.to_csv(index=False, header=["a", "a", "b", "a", "price"])
    assert list(read(text).features) == ["a", "a.1", "b", "a.2"]


def test_two_columns_with_the_name_of_the_target(read, flats):
    text = flats.to_csv(index=False, header=["city", "price", "rooms", "sold", "price"])
    with pytest.raises(GlassnetError, match=r"drop=price\.1"):
        read(text)
    assert read(text, drop="price.1").targets.tolist() == flats["area"].tolist()
