import numpy as np
import pytest
import torch

from glassnet.circuits.anatomy import fit_head, spectrum, variance_shares
from glassnet.circuits.fourier import Fourier, above, gini
from glassnet.circuits.structure import plain_numbers

MODULI = [3, 4, 9, 12, 13, 118]


def fourier(p):
    return Fourier(plain_numbers(p).group)


def wave(function, k, p):
    return function(2 * torch.pi * k * torch.arange(p, dtype=torch.float64) / p)


@pytest.mark.parametrize("p", MODULI)
def test_the_basis_is_orthonormal_and_complete(p):
    torch.testing.assert_close(fourier(p).rows @ fourier(p).rows.T, torch.eye(p).double())


@pytest.mark.parametrize("p", MODULI)
def test_energy_shares_equal_those_of_numpys_transform(p):
    signal = np.random.default_rng(p).normal(size=(p, 5))
    power = (abs(np.fft.fft(signal, axis=0)) ** 2).sum(1)
    energy = np.array([power[list({k, p - k})].sum() for k in range(1, p // 2 + 1)])
    np.testing.assert_allclose(fourier(p).energy_shares(torch.tensor(signal)), energy / energy.sum())


@pytest.mark.parametrize("p", [12, 13])
def test_the_last_frequency_is_found(p):
    signal = (7 + wave(torch.cos, 6, p) + wave(torch.sin, 2, p))[:, None]
    assert above(fourier(p).energy_shares(signal).numpy(), 0.01) == [2, 6]


def test_gini_of_equal_and_of_concentrated_values():
    assert gini(torch.ones(4)) == 0
    assert gini(torch.tensor([0.0, 0, 0, 8])) == 0.75


def test_a_head_that_follows_equation_5_3_is_recovered():
    mix = 0.2 * wave(torch.cos, 5, 23) - 0.1 * wave(torch.sin, 5, 23)
    fit = fit_head(0.5 + mix[:, None] - mix)
    assert (fit.frequency, fit.alpha, fit.beta, fit.explained) == pytest.approx((5, 0.2, -0.1, 1))


def test_a_neurons_variance_is_shared_among_its_frequencies():
    own = wave(torch.cos, 2, 11)[:, None] + 2 * torch.outer(wave(torch.sin, 2, 11), wave(torch.cos, 2, 11))
    other = wave(torch.sin, 4, 11)[None]
    shares = variance_shares(
        fourier(11), torch.stack([3 + own + other, torch.zeros(11, 11)])
    )  # variances 1.5 and 0.5
    np.testing.assert_allclose(shares.T, [[0, 0.75, 0, 0.25, 0], [0] * 5], atol=1e-12)


def test_directions_count_what_holds_95_percent_of_the_energy():
    assert spectrum(torch.tensor([9.0, 4, 1, 1]).diag()).directions == 2  # 97 of 99
