"""Probes, causal scrubbing and the sparse autoencoder."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from glassnet.circuits.autoencoder import compare_dictionaries, fit_autoencoder
from glassnet.circuits.causal import neuron_groups
from glassnet.circuits.pairs import Pairs
from glassnet.circuits.probes import RIDGE, held_out_errors
from glassnet.circuits.scrubbing import _classes, different_donors, equivalent_donors, scrub


def test_a_probe_is_scikit_learns_ridge_regression():
    random = np.random.default_rng(0)
    inputs = random.normal(3, [1, 0.02, 5, 2], size=(90, 4))
    targets = inputs @ random.normal(size=(4, 3)) + random.normal(size=(90, 3))
    ridge = Ridge(RIDGE * 60 * inputs[:60].var(0).mean()).fit(inputs[:60], targets[:60])
    found = held_out_errors(torch.tensor(inputs).float(), torch.tensor(targets).float(), 60)
    np.testing.assert_allclose(found, ((ridge.predict(inputs[60:]) - targets[60:]) ** 2).sum(0), 1e-4)


def test_probes_find_the_key_frequencies_after_the_mlp_and_anything_in_an_untrained_embedding(findings):
    probes, key = findings.circuit.probes, np.array(findings.key) - 1
    answer = dict(zip(probes.hooks, probes.trained[:, 2, key], strict=True))
    assert answer["hook_embed"].max() < 0.1 and answer["blocks.0.hook_resid_post"].min() > 0.9
    assert probes.untrained[:, 2].max() < 0.3 and probes.untrained[0, :2].min() > 0.99


@pytest.mark.parametrize("seed", range(5))
def test_donors_come_from_the_same_class_or_from_another(seed):
    random = np.random.default_rng(seed)
    classes = np.append(random.integers(0, 8, 40) * 2, 99)
    same, other = (draw(classes, random).numpy() for draw in (equivalent_donors, different_donors))
    assert (classes[same] == classes).all() and (classes[other] != classes).all()
    assert ((same == np.arange(41)) == (np.bincount(classes)[classes] == 1)).all()


def test_pairs_are_equivalent_when_their_sums_have_the_same_phase(checkpoint):
    pairs = Pairs.of(checkpoint)
    for k in 1, 6, pairs.p // 2:
        classes, phases = _classes(pairs, k), pairs.labels.numpy() * k % pairs.p
        assert np.array_equal(classes[:, None] == classes, phases[:, None] == phases)


def test_scrubbing_keeps_the_true_hypothesis_and_breaks_a_false_one(checkpoint, findings):
    whole = findings.circuit.scrubbing.whole
    assert whole.different.accuracy < 0.1 < 0.95 < whole.equivalent.accuracy
    groups = neuron_groups(findings.key, torch.from_numpy(findings.anatomy.neuron_shares))
    main = max(findings.key, key=lambda k: groups.get(k, torch.zeros(1)).sum())
    others = groups.pop(main) | groups.get(None, False)  # "the largest group of neurons plays no part"
    assert scrub(Pairs.of(checkpoint), groups | {None: others}, 0).whole.equivalent.accuracy < 0.8


def test_the_autoencoder_recovers_planted_directions(adder_settings):
    generator = torch.Generator().manual_seed(0)
    directions = torch.nn.functional.normalize(torch.randn(12, 10, generator=generator))
    values, chances = torch.rand(2, 4000, 12, generator=generator)
    settings = adder_settings(autoencoder_features=48, autoencoder_l1=0.3).analysis
    autoencoder = fit_autoencoder(50 * (values * (chances < 0.08)) @ directions + 7, settings)
    nearest = (directions @ torch.nn.functional.normalize(autoencoder.W_dec).T).amax(1)
    assert nearest.min() > 0.9 and nearest.mean() > 0.97  # 48 random directions would give about 0.7


def test_the_autoencoder_is_measured_beside_the_neurons_and_an_untrained_model(
    grokked, checkpoint_of, adder_settings
):
    pairs = Pairs.of(checkpoint_of(grokked))
    found = compare_dictionaries(
        pairs, adder_settings(autoencoder_features=96, autoencoder_steps=300).analysis
    )
    own, control = found.trained, found.untrained
    assert own.loss_recovered > 0.95 and own.features.active < own.neurons.active
    assert replace(own, reconstructed=own.at_mean).loss_recovered == 0
    assert min(own.neurons.shares) > 0.5 and control.neurons.shares == control.features.shares == (0, 0)
