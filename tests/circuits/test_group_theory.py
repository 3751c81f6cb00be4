"""Groups and their representations, against sympy, orthogonality and published character tables."""

from collections import Counter

import numpy as np
import pytest
from sympy import discrete_log, primitive_root
from sympy.combinatorics import Permutation, PermutationGroup, named_groups
from sympy.combinatorics.group_constructs import DirectProduct

from glassnet.circuits.fourier import Fourier
from glassnet.circuits.program import generators
from glassnet.circuits.structure import find_structure, nearest_group_table
from glassnet.modular.operations import operation_named

QUATERNIONS = PermutationGroup(Permutation(0, 1, 2, 3)(4, 5, 6, 7), Permutation(0, 4, 2, 6)(1, 7, 3, 5))
GROUPS = {
    "C12": named_groups.CyclicGroup(12),
    "D7": named_groups.DihedralGroup(7),
    "D12": named_groups.DihedralGroup(12),
    "A4": named_groups.AlternatingGroup(4),
    "S4": named_groups.SymmetricGroup(4),
    "A5": named_groups.AlternatingGroup(5),
    "S5": named_groups.SymmetricGroup(5),
    "a group of 8 elements": QUATERNIONS,
    "a group of 18 elements": named_groups.AbelianGroup(3, 6),
    "a group of 24 elements": DirectProduct(QUATERNIONS, named_groups.CyclicGroup(3)),
}


def table_of(group):
    number = {x: index for index, x in enumerate(group.elements)}
    return np.array([[number[a * b] for b in number] for a in number])


def renumbered(table, seed):
    rows, columns, answers = (
        np.random.default_rng([seed, side]).permutation(len(table)) for side in range(3)
    )
    return answers[table[np.ix_(rows, columns)]]


def group_of(name):
    return find_structure(operation_named(name, 3).answers).group


@pytest.mark.parametrize("name", [name for name in GROUPS if " " not in name])
def test_a_named_group_is_sympys(name):
    group = group_of(name)
    assert Counter(group.orders.tolist()) == Counter(int(x.order()) for x in GROUPS[name].elements)
    assert (group.name, group.commutes) == (name, GROUPS[name].is_abelian)
    assert np.array_equal(group.table, operation_named(name, 3).answers)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", GROUPS)
def test_any_numbering_gives_the_group_and_all_its_representations(name, seed):
    answers, theirs = renumbered(table_of(GROUPS[name]), seed), GROUPS[name]
    structure = find_structure(answers)
    group, (a, b, c) = structure.group, structure.tokens.values()
    assert group.name == name and np.array_equal(answers[np.ix_(a, b)], c[group.table])

    for x in group.representations:
        np.testing.assert_allclose(x.matrices[:, None] @ x.matrices, x.matrices[group.table], atol=1e-8)
    real_classes = {frozenset(each | {~x for x in each}) for each in theirs.conjugacy_classes()}
    assert len({x.name for x in group.representations}) == len(real_classes)
    rows = Fourier(group).rows.numpy()
    np.testing.assert_allclose(rows @ rows.T, np.eye(theirs.order()), atol=1e-8)
    spanned = PermutationGroup([Permutation(group.table[g].tolist()) for g in generators(group)])
    assert spanned.order() == theirs.order()


def test_characters_are_those_of_the_published_tables():
    a5, s5, golden = group_of("A5"), group_of("S5"), (1 + 5**0.5) / 2
    on_a_five_cycle = [x.character[a5.orders == 5][0] for x in a5.representations]
    assert on_a_five_cycle == pytest.approx([1, golden, 1 - golden, -1, 0])
    swap = 1  # in dictionary order, it swaps the last two
    assert {x.name: round(x.character[swap]) for x in s5.representations} == {
        "trivial": 1, "sign": -1, "standard": 2, "standard ⊗ sign": -2, "5d-1": 1, "5d-2": -1, "6d": 0,
    }  # fmt: skip


@pytest.mark.parametrize(("name", "sign"), [("multiply", 1), ("divide", -1)])
def test_multiplication_and_division_add_discrete_logarithms(name, sign):
    structure = find_structure(operation_named(name, 23).answers)
    logarithms = np.array([discrete_log(23, x, primitive_root(23)) for x in range(1, 23)])
    assert structure.elements("a").tolist() == structure.elements("answer").tolist() == [22, *logarithms]
    assert np.array_equal(structure.elements("b")[1:], sign * logarithms % 22)


def test_tables_of_no_group_are_known_as_such():
    loop = np.array([[0, 1, 2, 3, 4], [1, 0, 3, 4, 2], [2, 4, 0, 1, 3], [3, 2, 4, 0, 1], [4, 3, 1, 2, 0]])
    noise = np.random.default_rng(0).integers(30, size=(30, 30))
    others = [
        operation_named(name, p).answers for name, p in (("a^2+b^2", 23), ("multiply", 24), ("a^3+ab", 23))
    ]
    assert [nearest_group_table(x) for x in (loop, noise, *others)] == [None] * 5


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("name", "wrong"), [("S4", 0.05), ("C59", 0.12), ("D61", 0.03), ("S5", 0.12)])
def test_a_few_wrong_answers_are_mended(name, wrong, seed):
    table, random = renumbered(operation_named(name, 3).answers, seed), np.random.default_rng(seed)
    spoiled = np.where(
        random.random(table.shape) < wrong, random.integers(len(table), size=table.shape), table
    )
    assert np.array_equal(nearest_group_table(spoiled), table)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("turned", [False, True])
def test_elements_that_a_model_confuses_or_never_learned_are_mended(turned, seed):
    table, random = renumbered(operation_named("A5", 3).answers, seed), np.random.default_rng(seed)
    spoiled = table.copy()
    spoiled[3, 5:], spoiled[7, 5:] = table[4, 5:], random.integers(60, size=55)
    table, spoiled = (table.T, spoiled.T) if turned else (table, spoiled)
    assert np.array_equal(nearest_group_table(spoiled), table)
