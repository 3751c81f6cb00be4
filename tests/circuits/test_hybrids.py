import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.textbook import every_pair
from glassnet.circuits.hand_coded import HAND_CODED, Formula
from glassnet.circuits.hybrids import compare_hybrids
from glassnet.circuits.results import Route
from glassnet.circuits.settings import Hybrids
from glassnet.reporting.modular.script import script_of


def compare(checkpoint, findings, *combinations):
    return compare_hybrids(checkpoint, findings.circuit, Hybrids(combinations=combinations), control_seed=0)[
        0
    ]


@pytest.fixture(scope="module")
def comparison(checkpoint, findings):
    return compare(checkpoint, findings, ["mlp", "attention"])


def test_every_swap_keeps_the_answers_and_wrong_frequencies_break_it(comparison):
    *partial, everything = comparison.hybrids
    assert [x.name for x in partial] == ["embedding", "attention", "mlp", "unembedding", "attention and mlp"]
    for hybrid in partial:
        assert hybrid.score.accuracy > 0.99, hybrid.name
        assert hybrid.wrong.loss > 1 > 100 * hybrid.score.loss, hybrid.name
    assert everything.score.accuracy == 1
    assert everything.variance_explained > 0.8 > 0 > everything.wrong_variance_explained


def test_learned_numbers_are_counted(checkpoint, comparison):
    p = checkpoint.model.modulus
    total = (p + 1 + 3 + p) * 64 + 4 * 64 * 64 + 2 * 64 * 128
    gone = {
        "embedding": p * 64,
        "attention": 2 * 64 * 64,
        "mlp": 2 * 64 * 128,
        "unembedding": p * 64,
        "everything": total,
    }
    assert comparison.original_numbers == total
    assert {name: total - comparison.named(name).learned_numbers for name in gone} == gone


def test_labels_play_no_part_in_the_fits(checkpoint, findings, comparison, monkeypatch):
    a, b, p = checkpoint.operation.tokens.T
    monkeypatch.setitem(vars(checkpoint.operation), "labels", a * b % p)
    misled = compare(checkpoint, findings, ["mlp", "attention"])
    assert misled.program.amplitudes == comparison.program.amplitudes
    for wrong, right in zip(misled.hybrids, comparison.hybrids, strict=True):
        assert wrong.variance_explained == right.variance_explained
        assert wrong.score.accuracy < 0.2


def test_the_fits_see_only_the_training_pairs(checkpoint, findings, monkeypatch):
    seen = []
    for part in [*HAND_CODED.values(), Formula]:
        monkeypatch.setattr(
            part,
            "equations",
            lambda self, cache, real=part.equations: seen.append(cache.tokens) or real(self, cache),
        )
    compare(checkpoint, findings)
    assert torch.equal(torch.cat(seen), every_pair(findings.group.order)[checkpoint.is_training].repeat(5, 1))


def test_the_amplitudes_are_the_least_squares_fit_to_the_logits(checkpoint, comparison):
    p, tokens = checkpoint.model.modulus, every_pair(checkpoint.model.modulus)[checkpoint.is_training]
    gaps = (tokens[:, :2].sum(1, keepdim=True) - torch.arange(p)).numpy().ravel()
    terms = np.cos(2 * np.pi / p * np.outer(gaps, list(comparison.program.amplitudes)))
    expected = np.linalg.lstsq(terms, checkpoint.model(tokens).numpy().ravel())[0]
    np.testing.assert_allclose(list(comparison.program.amplitudes.values()), expected, rtol=1e-4)


@pytest.mark.parametrize(("route", "words"), [(Route(0, 1), "Products of"), (Route(1, 0), "The mean of")])
def test_the_written_adder_is_right_on_every_pair_with_the_standard_library_alone(
    findings, comparison, tmp_path, route, words
):
    p = findings.group.order
    name, script = script_of(
        replace(findings, circuit=replace(findings.circuit, route=route)), comparison.program
    )
    (tmp_path / name).write_text(script)
    assert words in script

    def run(*numbers):
        return subprocess.check_output(
            [sys.executable, "-I", "-S", "adder.py", *numbers], cwd=tmp_path, text=True
        )

    assert run() == f"{p * p} of {p * p} pairs right\n"
    assert run("17", "25") == f"{42 - p}\n"
