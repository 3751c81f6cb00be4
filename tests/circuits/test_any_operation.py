"""From bare weights to the operation, its representations and its program."""

import copy
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from glassnet.base.errors import GlassnetError
from glassnet.circuits.analysis import dissect
from glassnet.circuits.hybrids import compare_hybrids
from glassnet.circuits.identification import open_checkpoint
from glassnet.circuits.settings import Given, Hybrids
from glassnet.circuits.structure import find_structure
from glassnet.modular.operations import operation_named
from glassnet.modular.training import Trainer
from glassnet.reporting.modular.findings import model_findings
from glassnet.reporting.modular.script import script_of
from glassnet.studies.modular.results import ModularResults

pytestmark = pytest.mark.xdist_group("operations")
MLP = {
    "architecture": "mlp",
    "weight_decay": 1,
    "learning_rate": 0.01,
    "train_fraction": 0.85,
    "epochs": 1200,
}


@pytest.fixture(scope="module")
def weights(train_adder):
    trained = {}

    def of(operation, **changes):
        key = operation, *changes.items()
        if key not in trained:
            trained[key] = train_adder(operation=operation, **MLP | changes).model.state_dict()
        return copy.deepcopy(trained[key])

    return of


@pytest.fixture
def inspect(tmp_path, adder_settings):
    def run(state, **given):
        torch.save(state, tmp_path / "model.pt")
        checkpoint = open_checkpoint(tmp_path / "model.pt", Given(**given))
        dissection = dissect(checkpoint, adder_settings().analysis)
        comparison, _ = compare_hybrids(
            checkpoint, dissection.circuit, Hybrids(combinations=[]), control_seed=0
        )
        results = ModularResults(dissection, comparison, None, None, None)
        return checkpoint, results, " ".join(x.text for x in model_findings(results))

    return run


def renumbered(state, seed):
    a, b, c = (np.random.default_rng([seed, side]).permutation(len(state["W_x"])) for side in range(3))
    return state | {"W_x": state["W_x"][a], "W_y": state["W_y"][b], "W_U": state["W_U"][:, c]}


@pytest.mark.parametrize("name", ["subtract", "multiply", "divide", "S4"])
def test_the_operation_is_found_and_its_program_gives_the_formulas_answers(weights, inspect, tmp_path, name):
    checkpoint, results, _ = inspect(weights(name))
    dissection, formula = results.dissection, results.comparison.named("everything")
    assert (checkpoint.operation.name, dissection.verdict) == (name, "circuit")
    assert formula.score.accuracy == 1 and formula.score.loss < dissection.original.loss
    assert all(x.wrong.loss > 1 > x.score.loss for x in results.comparison.hybrids[:-1])

    file, script = script_of(dissection, results.comparison.program)
    (tmp_path / file).write_text(script, encoding="utf-8")
    exec(script, program := {"__name__": "formula"})
    table = operation_named(name, 29)
    logits = torch.tensor([program["logits"](a, b) for a, b, _ in table.tokens], dtype=torch.float64)
    assert cross_entropy(logits, torch.tensor(table.labels)).item() == pytest.approx(
        formula.score.loss, rel=1e-3
    )
    for words, printed in (
        ([], f"{len(logits)} of {len(logits)} pairs right"),
        (["5", "9"], table.answers[5, 9]),
    ):
        output = subprocess.check_output([sys.executable, "-I", "-S", tmp_path / file, *words], text=True)
        assert output == f"{printed}\n"


def test_similarities_and_ablations_follow_their_definitions(weights, inspect):
    checkpoint, results, _ = inspect(weights("S4"))
    operation, circuit = checkpoint.operation, results.dissection.circuit
    group, table, labels = (
        find_structure(operation.answers).group,
        operation.answers,
        torch.tensor(operation.labels),
    )
    logits = checkpoint.model(torch.tensor(operation.tokens)).double()
    logits -= logits.mean(1, keepdim=True)
    inverses = [row.tolist().index(0) for row in table]
    quotients = [[table[table[a, b], inverses[c]] for c in range(24)] for a, b, _ in operation.tokens]
    characters = [torch.tensor(x.character[quotients]) for x in group.representations[1:]]
    cosines = [torch.cosine_similarity(logits.flatten(), x.flatten(), 0).item() for x in characters]
    assert [x.similarity for x in circuit.representations] == pytest.approx(cosines, abs=1e-5)

    kept = sum(
        x * (x * logits).sum() / x.square().sum()
        for x, y in zip(characters, cosines, strict=True)
        if y > 0.005
    )
    losses = [cross_entropy(x, labels).item() for x in (kept, logits - kept)]
    assert [circuit.ablations.restricted.loss, circuit.ablations.excluded.loss] == pytest.approx(
        losses, rel=1e-3
    )
    assert circuit.variance_explained == pytest.approx(
        (kept.square().sum() / logits.square().sum()).item(), rel=1e-4
    )


@pytest.mark.parametrize(
    ("name", "group", "seed"),
    [("S4", "S4", 0), ("S4", "S4", 1), ("subtract", "C29", 2), ("multiply", "C28", 3)],
)
def test_renumbering_changes_no_measure(weights, inspect, name, group, seed):
    def measures(results):
        found = results.dissection
        similarities = sorted(x.similarity for x in found.circuit.representations)
        return [
            *similarities,
            *np.log([found.original.loss, *(x.score.loss for x in results.comparison.hybrids)]),
        ]

    checkpoint, after, _ = inspect(renumbered(weights(name), seed))
    assert checkpoint.operation.name == group
    assert measures(after) == pytest.approx(measures(inspect(weights(name))[1]), abs=2e-3)


def test_a_model_with_a_few_wrong_answers_has_a_circuit_and_is_told_how_far_it_is(weights, inspect):
    state = renumbered(weights("S4"), 0)
    state["W_x"][3] = state["W_x"][3] / 2 + state["W_x"][4] / 1.5
    _, results, text = inspect(state, operation="S4")
    wrong = round((1 - results.dissection.original.accuracy) * 24**2)
    assert results.dissection.verdict == "circuit" and 10 < wrong <= 24
    assert f"{wrong} of the pairs are still wrong" in text


def test_a_fit_to_a_sample_is_not_said_to_use_every_pair(weights, inspect, monkeypatch):
    monkeypatch.setattr("glassnet.reporting.modular.findings.SAMPLE", 100)
    text = inspect(weights("S4"))[2]
    assert "its fits draw on all pairs" in text and "every figure and fit" not in text


def test_a_model_that_has_only_memorized_most_pairs_has_no_circuit(weights, inspect):
    dissection = inspect(weights("S4", epochs=100))[1].dissection
    assert dissection.original.accuracy < 0.86 and dissection.verdict == "memorizing"


def test_a_model_that_agrees_with_addition_in_part_is_not_said_to_memorize(weights, inspect, tmp_path):
    a, b = np.indices((13, 13))
    np.savetxt(file := tmp_path / "half.csv", np.where(b % 2, a * a * b, a + b) % 13, "%d", ",")
    state = weights(str(file), train_fraction=0.999, epochs=400)
    for given, verdict in (
        ({}, "unknown operation"),
        ({"operation": "add"}, "partly right"),
        ({"operation": str(file)}, "no group"),
    ):
        _, results, text = inspect(state, **given)
        assert results.dissection.verdict == verdict and "memoriz" not in text and "untrained" not in text
    with pytest.raises(GlassnetError, match=r"S4 has 24 elements, and the model in .* has 13"):
        inspect(state, operation="S4")


def test_a_model_that_sums_its_values_is_run_so(train_adder, inspect):
    whole = {
        "modulus": 13,
        "train_fraction": 0.999,
        "epochs": 1000,
        "stop_when_settled": False,
        "d_model": 32,
    }
    state = train_adder(attention_rate=0, equals_token=False, **whole).model.state_dict()
    checkpoint, _, text = inspect(state)
    assert (checkpoint.model.shape.attention_rate, checkpoint.model.shape.equals_token) == (0, False)
    assert "does not record its activation, attention rate" in text
    assert inspect(state, attention_rate=0.5)[0].model.shape.attention_rate == 0.5


def test_several_layers_are_analysed(grokked, adder_recipe, checkpoint_of, adder_settings):
    # From scratch it takes long to leave its lookup table, so its last layer starts as a finished adder.
    trainer = Trainer(adder_recipe(layers=2, layer_norm=True, epochs=80, schedule="cosine", weight_decay=0.5))
    weights = {name.replace("blocks.0", "blocks.1"): x for name, x in grokked.model.state_dict().items()}
    weights |= {
        name: 0 * x for name, x in trainer.model.weights().items() if re.search(r"0.*W_(O|out)", name)
    }
    trainer.model.load_state_dict(weights, strict=False)
    list(trainer.run())
    checkpoint = replace(checkpoint_of(trainer), is_training=None)
    circuit = dissect(checkpoint, adder_settings().analysis).circuit
    hybrids = compare_hybrids(checkpoint, circuit, Hybrids(combinations=[["attention"]]), control_seed=0)[
        0
    ].hybrids
    assert [x.name for x in hybrids] == ["embedding", "mlp", "unembedding", "everything"]
    assert hybrids[-1].score.accuracy == 1
