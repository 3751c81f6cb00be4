import numpy as np
import pytest

from glassnet.base.errors import GlassnetError
from glassnet.configuration.compose import compose
from glassnet.modular.operations import operation_named

TABLE = [[0, 2, 1, 3], [1, 1, 0, 3], [3, 0, 2, 2], [2, 3, 0, 1]]
TRIPLES = [(a, b, TABLE[a][b]) for a in range(4) for b in range(4)]


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def written_and_read(text, encoding="utf-8"):
        (tmp_path / "Own.CSV").write_text(text, encoding=encoding)
        return operation_named(str(tmp_path / "Own.CSV"), 113)

    return written_and_read


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("Subtract", lambda a, b: a - b),
        ("multiply", lambda a, b: a * b),
        ("a^2+ab+b^2+a", lambda a, b: a**2 + a * b + b**2 + a),
        ("a³ + ab² − 3b", lambda a, b: a**3 + a * b**2 - 3 * b),
        ("-2(a+1)(b - a)**12 + 7", lambda a, b: -2 * (a + 1) * (b - a) ** 12 + 7),
        ("a^999999999999 + b", lambda a, b: pow(a, 999999999999, 18) + b),
    ],
)
def test_a_formula_gives_pythons_answers(text, function):
    expected = [[function(a, b) % 18 for b in range(18)] for a in range(18)]
    assert operation_named(text, 18).answers.tolist() == expected


@pytest.mark.parametrize(("modulus", "pairs"), [(97, 9312), (12, 48)])
def test_a_quotient_times_its_divisor_is_the_dividend(modulus, pairs):
    operation = operation_named("divide", modulus)
    a, b, _ = operation.tokens.T
    assert len(a) == pairs and np.array_equal(operation.labels * b % modulus, a)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("substract", 'did you mean "subtract"'),
        ("__import__('os')", "no operation"),
        ("a/b", "no operation"),
        ("a^b", "whole powers"),
        ("a+", "cannot read"),
        ("a+" * 200 + "b", "limit is 200"),
        ("S7", "3 to 720"),
        ("S999999999", "3 to 720"),
        ("absent.csv", "no such file"),
    ],
)
def test_what_is_no_operation_is_refused(text, cause):
    with pytest.raises(GlassnetError, match=cause):
        compose("modular", {"operation": text})


def test_a_group_brings_its_order_and_the_mlp_its_widths():
    settings = compose("modular", {"operation": "a5", "architecture": "mlp"})
    assert (settings["task"]["modulus"], settings["model"]["d_model"], settings["model"]["d_mlp"]) == (
        60,
        256,
        128,
    )
    with pytest.raises(GlassnetError, match="layers is for transformers"):
        compose("modular", {"architecture": "mlp", "layers": 2})


@pytest.mark.parametrize(
    "text",
    [
        lines(TRIPLES),
        lines([("a", "b", "answer"), *TRIPLES[::-1], TRIPLES[0]]),
        "My operation\n\n"
        + lines([("Result", "B", "A"), *(x[::-1] for x in TRIPLES)], ";")
        + "\n;;\nA note\n",
        lines([("", "a", "b", "c"), *((i, *x) for i, x in enumerate(TRIPLES))]),
        lines([("x", "y", "z"), *((a, b, float(c)) for a, b, c in TRIPLES)], "\t"),
        lines([("note", "B", "answer", "a"), *(("-", b, f"{c:e}", a) for a, b, c in TRIPLES)]),
        lines(TABLE, " "),
        lines(np.array(TABLE) + 1),
        lines([range(4), *TABLE]),
        lines([("", 0, 1, 2, 3), *((a, *TABLE[a]) for a in range(4))]),
        lines([("*", 3, 2, 1, 0), *((a, *TABLE[a][::-1]) for a in (2, 0, 1, 3))]),
    ],
)
def test_a_file_gives_its_table_in_every_layout(read, text):
    assert read(text).answers.tolist() == read(text, "utf-16").answers.tolist() == TABLE


@pytest.mark.parametrize("names", ["012", "123", "ers"])
@pytest.mark.parametrize("corner", [None, "", "·", "0"])
def test_a_groups_first_row_is_not_taken_for_a_header_unless_it_is_one(read, names, corner):
    rows = [names[turn:] + names[:turn] for turn in range(3)]
    labelled = [(corner, *names), *((row[0], *row) for row in rows)]
    assert read(lines(rows if corner is None else labelled)).answers.tolist() == [
        [0, 1, 2],
        [1, 2, 0],
        [2, 0, 1],
    ]


def test_elements_may_have_names_and_pairs_may_lack_an_answer(read):
    operation = read("a,b,answer\na,a,a\na,b,č\nb,a,\nč,b,NA\nč,č,b\n")
    assert (operation.elements, operation.labels.tolist()) == (["a", "b", "č"], [0, 2, 1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table"),
        (lines([*TRIPLES, (1, 2, 3)]), "2 answers for a = 1, b = 2"),
        (lines([*TRIPLES, (4, 4, "x")]), 'answer "x"'),
        (lines([*TRIPLES, ("", 1, 1)]), "no a or no b"),
        (lines([*TRIPLES, ("n/a", 1, 1)]), '"n/a" is a or b in only one row'),
        (lines(TABLE[:2]), "2 rows and 4 columns"),
        (lines(np.array(TABLE) + 2), "must name the same elements"),
        (lines((a, a, a) for a in range(721)), "721 elements"),
    ],
)
def test_a_file_that_is_unclear_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(GlassnetError, match=cause):
        read(text)
