import csv

import pytest

from glassnet.base.errors import GlassnetError


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": "\t"},
        {"sep": "|"},
        {"sep": " "},
        {"sep": ";", "decimal": ","},
        {"decimal": ","},
        {"quoting": csv.QUOTE_ALL},
        {"lineterminator": "\r\n"},
        {"lineterminator": "\r"},
        {"lineterminator": "\r\r\n"},
        {"float_format": "{:,.2f}".format},
        {"float_format": "%.10e"},
        {"date_format": "%d.%m.%Y"},
        {"date_format": "%m/%d/%y"},
    ],
)
def test_ways_to_save_a_table(read, flats, assert_flats, options):
    assert_flats(read(flats.to_csv(index=False, **options)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_usual_encodings(read, flats, assert_flats, encoding):
    assert_flats(read(flats.to_csv(index=False).encode(encoding)))


@pytest.mark.parametrize(("encoding", "city"), [("cp1250", "Łódź"), ("cp1251", "Москва"), ("cp932", "東京")])
def test_a_named_encoding(read, flats, encoding, city):
    content = flats.assign(city=[city, "x"] * 12).to_csv(index=False).encode(encoding)
    assert read(content, encoding=encoding).features["city"][0] == city


def test_another_script_needs_its_encoding_named(read):
    with pytest.raises(GlassnetError, match=r"Read as cp1252 .* name its encoding"):
        read("город,цена\nМосква,1\n".encode("cp1251"), "цена")


@pytest.mark.parametrize("encoding", ["utf-8", "klingon"])
def test_a_wrongly_named_encoding(read, flats, encoding):
    with pytest.raises(GlassnetError, match=f"cannot be read as {encoding} text"):
        read(flats.to_csv(index=False).encode("cp1252"), encoding=encoding)


def test_a_guessed_code_page_is_reported(read, flats):
    [note] = read(flats.to_csv(index=False).encode("cp1252")).notes
    assert "Read as cp1252" in note
    assert "encoding=" in note


def test_a_named_separator(read, flats, assert_flats):
    assert_flats(read(flats.to_csv(index=False, sep="~"), separator="~"))


def test_spaces_around_separators_and_quotes(read, flats, assert_flats):
    text = flats.to_csv(index=False).replace(",", " , ").replace("\nNew York ", '\n"New York"')
    assert_flats(read(text))


def test_rows_are_numbered_by_line_when_a_cell_holds_a_line_break(read, flats):
    flats.loc[0, "city"] = "New\nYork"
    assert read(flats.to_csv(index=False)).source_rows[:3].tolist() == [2, 4, 5]


def test_a_very_long_cell(read, flats):
    flats.loc[0, "city"] = "word\n" * 40_000
    assert len(read(flats.to_csv(index=False)).targets) == 24


def test_omitted_last_cells_are_missing(read, flats):
    text = flats[["price", "city", "area"]].assign(area=[1.5, None, 2.5] * 8).to_csv(index=False)
    assert read(text.replace(",\n", "\n")).features["area"].isna().tolist() == [False, True, False] * 8


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Zürich,20,5,3,2023-01-01,1000", "row 6 has 6 cells, but the header has 5"),
        ("Zürich,3,2023-01-01,1000", "row 6 has 4 cells, but the header has 5"),
        ('"Zürich,20.5,3,2023-01-01,1000', "in row 6 is never closed"),
    ],
)
def test_a_broken_line_is_named(read, flats, line, message):
    lines = flats.to_csv(index=False).splitlines()
    with pytest.raises(GlassnetError, match=message):
        read("\n".join([*lines[:5], line, *lines[5:]]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "it is empty"),
        ("a.csv", b"\xef\xbb\xbf\r\n,,\r\n", "it is empty"),
        ("a.xlsx", b"", "it is empty"),
        ("a.csv", b"x,price\n", "too few rows: it has 0 rows"),
        ("a.csv", b"1,2\n3,4\n", "add a row of column names"),
        ("a.csv", b"x,price\n1,2\x00\n", "damaged or is not text"),
        ("a.csv", bytes(range(256)) * 4, "save it as CSV UTF-8"),
        ("a.xlsx", b"x,price\n", "not a .xlsx file"),
        ("a.xls", b"<html><table>", "web page"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        ("a.parquet", b"PAR1" + bytes(40), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_without_a_table(read, name, content, message):
    with pytest.raises(GlassnetError, match=f"^{name}: .*{message}"):
        read(content, name=name)


def test_a_file_that_does_not_exist(read, tmp_path):
    with pytest.raises(GlassnetError, match="no such file"):
        read(tmp_path / "absent.csv")
