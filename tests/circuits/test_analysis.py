"""Ablations and interventions, against the definitions computed the slow way."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from benchmarks.textbook import answers, every_pair, textbook_logits
from glassnet.circuits.analysis import dissect
from glassnet.circuits.causal import patch
from glassnet.circuits.pairs import Pairs
from glassnet.circuits.progress import find_phases, measure_progress
from glassnet.circuits.results import Phases, Route
from glassnet.modular.checkpoints import Checkpoint
from glassnet.modular.history import History
from glassnet.modular.operations import operation_named
from glassnet.modular.settings import Shape
from glassnet.modular.training import Trainer
from glassnet.modular.transformer import Transformer


@pytest.fixture
def logits(checkpoint):
    weights = {name: x.double() for name, x in checkpoint.model.weights().items()}
    return textbook_logits(weights, every_pair(checkpoint.model.modulus))


def loss(logits, rows=slice(None)):
    return cross_entropy(logits[rows], answers(every_pair(logits.shape[1]))[rows]).item()


def components(logits, frequencies, signs=((1, 1), (-1, -1))):
    """By the 2-D FFT, in which the waves of a + b lie at (k, k) and (−k, −k)."""
    p = logits.shape[1]
    kept = np.zeros((p, p, 1))
    for k in frequencies:
        for in_a, in_b in signs:
            kept[in_a * k, in_b * k] = 1
    transform = np.fft.fft2(logits.view(p, p, p), axes=(0, 1))
    return torch.tensor(np.fft.ifft2(transform * kept, axes=(0, 1)).real).flatten(0, 1)


def test_every_ablation_follows_its_definition(checkpoint, findings, logits):
    key, found = findings.circuit.key, findings.circuit.ablations
    products = components(logits, [0, *key], [(1, 1), (1, -1), (-1, 1), (-1, -1)])
    pairs = [
        (findings.original.test_loss, loss(logits, ~checkpoint.is_training)),
        (found.restricted.loss, loss(components(logits, [0, *key]))),
        (found.excluded.train_loss, loss(logits - components(logits, key), checkpoint.is_training)),
        (found.key_products.loss, loss(products)),
        *((x, loss(logits - components(logits, [k]))) for k, x in enumerate(found.loss_without, start=1)),
    ]
    np.testing.assert_allclose(*zip(*pairs, strict=True), rtol=1e-3)
    assert len(found.loss_without) == findings.group.order // 2


def test_only_the_key_frequencies_carry_the_answer(findings):
    ablations = findings.circuit.ablations
    assert ablations.restricted.loss < findings.original.loss
    assert min(ablations.others.loss, ablations.excluded.loss) > 0.8 * np.log(findings.group.order)
    assert findings.circuit.causal.before_mlp.accuracy < 0.5


def test_frequencies_shapley_values_average_over_every_order(findings, logits):
    key = findings.circuit.key
    waves = {k: components(logits, [k]) for k in [0, *key]}
    gains = {k: [] for k in key}
    for order in permutations(key):
        losses = [loss(sum(waves[k] for k in [0, *order[:size]])) for size in range(len(key) + 1)]
        for k, gain in zip(order, -np.diff(losses), strict=True):
            gains[k].append(gain)
    assert findings.circuit.causal.representation_values == pytest.approx(
        {k: np.mean(x) for k, x in gains.items()}, rel=1e-3
    )


def test_heads_share_the_accuracy_above_guessing(findings):
    assert sum(findings.circuit.causal.head_values.values()) == pytest.approx(
        1 - 1 / findings.group.order, abs=1e-6
    )


def test_patching_every_head_gives_the_donors_answer_and_patching_none_changes_nothing(checkpoint):
    pairs = Pairs.of(checkpoint)
    targets = {
        "all": ("blocks.0.attn.hook_z", torch.tensor(True)),
        "none": ("blocks.0.mlp.hook_post", torch.tensor(False)),
    }
    everything, nothing = patch(pairs, torch.arange(pairs.p**2).roll(1), targets)
    assert (everything.recovered, everything.accuracy) == pytest.approx((1, 0), abs=1e-5)
    assert (nothing.recovered, nothing.accuracy) == (0, 1)


@pytest.mark.parametrize("knows_split", [True, False])
def test_no_circuit_is_invented(adder_recipe, adder_settings, train_adder, checkpoint_of, knows_split):
    models = {"untrained": Trainer(adder_recipe()), "memorizing": train_adder(train_fraction=0.3, epochs=200)}
    for verdict, trainer in models.items():
        checkpoint = checkpoint_of(trainer)
        checkpoint = checkpoint if knows_split else replace(checkpoint, is_training=None)
        findings = dissect(checkpoint, adder_settings().analysis)
        assert (findings.verdict, findings.circuit) == (verdict, None)


def test_progress_measures_follow_their_definitions(checkpoint, findings, logits):
    key, history = findings.circuit.key, History([7], [0], [0], [1], [1], [1])
    measures = measure_progress([replace(checkpoint, epoch=7)], history, key).measures
    assert measures["restricted_loss"] == pytest.approx([loss(components(logits, [0, *key]))], rel=1e-3)
    assert measures["excluded_loss"] == pytest.approx(
        [loss(logits - components(logits, key), checkpoint.is_training)], rel=1e-3
    )


def test_phases_end_where_the_curves_say():
    epochs, excluded = [0, 10, 20, 30, 40, 50], [5, 0.1, 1, 4, 9, 9]
    curves = {"train_accuracy": [0, 1, 1, 1, 1, 1], "weight_norm": [10, 30, 25, 20, 10.4, 10]}
    grokking = History(epochs, test_loss=[4.7, 20, 10, 3, 0, 0], **curves)
    assert find_phases(epochs, excluded, grokking, 113) == Phases(10, 30, 40)
    assert (
        find_phases(epochs, excluded, History(epochs, test_loss=[4.7, 1, 0, 0, 0, 0], **curves), 113) is None
    )
    assert find_phases(epochs, [0, *excluded[1:]], grokking, 113) is None  # lowest before anything is learned


def test_a_lookup_table_that_answers_every_pair_has_no_sparse_circuit(adder_settings):
    """Uniform attention, and one neuron for each pair, which writes that pair's answer."""
    p, tokens = 11, every_pair(11)
    model = Transformer(p, Shape(d_model=2 * p, heads=1, d_head=p, d_mlp=p * p)).requires_grad_(False)
    model.embed.W_E[:p, :p] = model.attn.W_V[0, :p] = model.attn.W_O[0, :, :p] = torch.eye(p)
    model.unembed.W_U[p:] = torch.eye(p)
    for neuron, (a, b, _) in enumerate(tokens):
        model.mlp.W_in[:p, neuron] = -9
        model.mlp.W_in[[a, b], neuron] = 3
        model.mlp.W_out[neuron, p + (a + b) % p] = 2000 if a == b else 20
    model.mlp.b_in[:] = -1.5
    findings = dissect(Checkpoint(model, operation_named("add", p)), adder_settings().analysis)
    assert (findings.original.accuracy, findings.verdict, findings.circuit) == (1, "no sparse circuit", None)


def test_zhongs_measures_follow_their_definitions(checkpoint, findings, logits):
    p, route = findings.group.order, findings.circuit.route
    right = logits.gather(1, answers(every_pair(p))[:, None]).view(p, p).numpy()
    spreads = [np.std([right[a, (a - gap) % p] for a in range(p)]) for gap in range(p)]
    assert route.distance_irrelevance == pytest.approx(np.mean(spreads) / right.std(), rel=1e-4)

    # A position's embedding is added to its token's, so it has the same gradient.
    weights, tokens = checkpoint.model.weights(), every_pair(p).repeat(8, 1)
    positions = weights["pos_embed.W_pos"].repeat(len(tokens), 1, 1).requires_grad_()
    outputs = torch.randint(p, [len(tokens), 1], generator=torch.Generator().manual_seed(1))
    textbook_logits(weights | {"pos_embed.W_pos": positions}, tokens).gather(1, outputs).sum().backward()
    cosines = torch.cosine_similarity(positions.grad[:, 0], positions.grad[:, 1])
    assert route.gradient_symmetricity == pytest.approx(cosines.mean().item(), abs=0.04)


@pytest.mark.parametrize(
    ("measures", "name"),
    [((0.33, 0.85), "clock"), ((0.99, 0.2), "pizza"), ((0.99, 0.7), "mixed"), ((0.9, 0.5), "mixed")],
)
def test_a_route_needs_both_measures(measures, name):
    assert Route(*measures).algorithm == name


def test_a_large_model_is_scored_on_every_pair_though_its_controls_are_not(
    checkpoint, findings, adder_settings, monkeypatch
):
    monkeypatch.setattr("glassnet.circuits.pairs.SAMPLE", 300)
    streamed = dissect(checkpoint, adder_settings().analysis)
    assert streamed.original == findings.original
    assert streamed.circuit.ablations.excluded == findings.circuit.ablations.excluded
    assert streamed.circuit.causal.before_mlp != findings.circuit.causal.before_mlp
