import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from glassnet.base.errors import GlassnetError
from glassnet.tables.encoding import Encoder

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

ROWS = 12
PRICES = np.arange(ROWS) ** 2 + 20
separators = st.sampled_from(",;\t|")


def column_of(values):
    return st.lists(values, min_size=ROWS, max_size=ROWS, unique=True)


@seeded
@given(
    cents=column_of(st.integers(-(10**11), 10**11)),
    marks=st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", "\u00a0"), (".", "'")]),
    pattern=st.sampled_from(["{}", " {} ", "${}", "{} €"]),
    separator=separators,
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Sales\n\n"]),
)
def test_amounts_survive_any_convention(read, cents, marks, pattern, separator, line_end, encoding, title):
    amounts = [cent / 100 for cent in cents]
    marked = str.maketrans(dict(zip(".,", marks, strict=True)))
    cells = [pattern.format(f"{amount:,.2f}".translate(marked)) for amount in amounts]
    text = pd.DataFrame({"c": cells, "price": PRICES}).to_csv(
        index=False, sep=separator, lineterminator=line_end
    )
    assert read((title + text).encode(encoding)).features["c"].tolist() == amounts


@seeded
@given(
    days=column_of(st.dates(pd.Timestamp("1700").date(), pd.Timestamp("2200").date())),
    spelling=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
)
def test_dates_are_read_right_or_called_ambiguous(read, days, spelling):
    text = pd.DataFrame({"c": [day.strftime(spelling) for day in days], "price": PRICES}).to_csv(index=False)
    try:
        assert read(text).features["c"].dt.date.tolist() == days
    except GlassnetError as error:
        assert "date_order=" in str(error)
        assert max(day.day for day in days) <= 12


@seeded
@given(
    labels=st.lists(
        st.text(st.characters(categories="LMNPS"), max_size=8), min_size=2, max_size=2, unique=True
    ),
    separator=separators,
)
def test_any_label_comes_through(read, labels, separator):
    cells = [f"x{label}" for label in labels] * (ROWS // 2)
    text = pd.DataFrame({"c": cells, "price": PRICES}).to_csv(index=False, sep=separator)
    assert read(text, categories="c").features["c"].tolist() == cells


@seeded
@given(word=st.text(st.characters(categories="L"), min_size=1, max_size=8), row=st.integers(0, ROWS - 1))
def test_one_word_never_turns_numbers_into_categories(read, word, row):
    cells = [f"x{word}" if place == row else place + 0.5 for place in range(ROWS)]
    table = read(pd.DataFrame({"c": cells, "price": PRICES}).to_csv(index=False))
    np.testing.assert_array_equal(table.features["c"], pd.to_numeric(pd.Series(cells), errors="coerce"))


@seeded
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 300), st.text('0123456789.,;:-/%"\n\t eE€Total#', max_size=6)), max_size=6
    )
)
def test_a_damaged_file_gives_finite_inputs_or_a_message(read, edits):
    days = pd.date_range("2020-01-10", periods=ROWS).strftime("%d/%m/%Y")
    frame = pd.DataFrame({"k": ["a", "b"] * 6, "x": PRICES / 8, "day": days, "price": PRICES})
    text = frame.to_csv(index=False)
    for place, typed in edits:
        text = text[:place] + typed + text[place + 1 :]
    try:
        table = read(text)
    except GlassnetError as error:
        assert str(error).startswith("table.csv: ")
    else:
        assert np.isfinite(Encoder.fit(table, np.arange(8)).encode(table.features)).all()
        assert len(table.features) == len(table.targets) == len(table.source_rows)
