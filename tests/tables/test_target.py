import pytest

from glassnet.base.errors import GlassnetError


def test_the_target_may_be_typed_in_another_case(read, flats):
    assert read(flats.to_csv(index=False), " PRICE").target_name == "price"


def test_a_mistyped_target(read, flats):
    with pytest.raises(GlassnetError, match=r'table\.csv: no column "prize"; did you mean "price"\?'):
        read(flats.to_csv(index=False), "prize")


@pytest.mark.parametrize(
    ("name", "cells", "options", "classes", "first"),
    [
        ("c", ["g", "b", "G"], {}, ["b", "g"], [1, 0, 1]),
        ("c", [1, 0, 0], {}, ["0", "1"], [1, 0, 0]),
        ("class", [10, 9, 2], {}, ["2", "9", "10"], [2, 1, 0]),
        ("c", [10, 9, 2], {"task": "classification"}, ["2", "9", "10"], [2, 1, 0]),
        ("c", [10, 9, 2], {}, [], [10, 9, 2]),
        ("c", [1, 0, 0], {"task": "regression"}, [], [1, 0, 0]),
    ],
)
def test_task(read_column, name, cells, options, classes, first):
    table, _ = read_column(cells, name, target=name, **options)
    assert table.task == ("classification" if classes else "regression")
    assert (table.classes, table.targets[:3].tolist()) == (classes, first)


def test_rows_without_a_target_are_counted(read, flats):
    flats["price"] = flats["price"].astype(object).mask(flats.index == 1).mask(flats.index == 3, "ask")
    table = read(flats.to_csv(index=False))
    assert (table.task, table.left_out) == ("regression", {"missing target": 2})
    assert table.source_rows[:3].tolist() == [2, 4, 6]
    assert table.features["area"].tolist() == flats["area"].drop([1, 3]).tolist()


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["yes"], {}, 'a single class, "yes"'),
        ([3], {}, "is 3 in every row"),
        ([""], {}, "has no values"),
        ([1.5, "", ""], {}, "too few rows: it has 8 rows"),
        ([1.5, 2.5, "inf"], {}, "infinite"),
        (["2020-01-01", "2021-01-01"], {}, "holds dates"),
        (["a", "b"], {"task": "regression"}, "task=regression needs numbers"),
        (range(24), {"task": "classification"}, "24 classes in 24 rows"),
        ([1, 2], {"drop": "c"}, "cannot be dropped"),
        ([1, 2], {"drop": ["x", "price"]}, "no column is left"),
    ],
)
def test_targets_that_cannot_be_learned(read_column, cells, options, message):
    with pytest.raises(GlassnetError, match=message):
        read_column(cells, target="c", **options)
