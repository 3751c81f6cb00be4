"""The readable model and the folded step, against a textbook transformer."""

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.textbook import (
    answers,
    clear_of_kinks,
    every_pair,
    textbook_logits,
    textbook_loss,
    textbook_mlp_logits,
)
from glassnet.modular import kernels, tiles
from glassnet.modular.folding import fold, folded_logits, quickest_form
from glassnet.modular.loss import cross_entropy, losses_and_margins
from glassnet.modular.mlp import Perceptron
from glassnet.modular.operations import operation_named
from glassnet.modular.settings import ModularTask, Shape
from glassnet.modular.step import KernelGradients, TorchGradients, gradients_for
from glassnet.modular.transformer import Transformer

TOLERANCE = 1e-5
# modulus, d_model, heads, d_head, d_mlp
SIZES = [
    (113, 128, 4, 32, 512),
    (59, 64, 1, 16, 100),
    (18, 33, 3, 7, 65),
    (7, 8, 8, 2, 5),
    (64, 48, 2, 24, 64),
]


def problem(modulus, d_model, heads, d_head, d_mlp):
    model = Transformer(modulus, Shape(d_model=d_model, heads=heads, d_head=d_head, d_mlp=d_mlp)).initialize(
        1
    )
    tokens = every_pair(modulus)[ModularTask(modulus=modulus, train_fraction=0.3).training_mask(1)]
    return model, clear_of_kinks(model.weights(), tokens)


def textbook_gradients(model, tokens):
    weights = {name: x.detach().double().requires_grad_() for name, x in model.weights().items()}
    return torch.autograd.grad(
        textbook_loss(textbook_logits(weights, tokens), answers(tokens)), [*weights.values()]
    )


def gap(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("sizes", SIZES)
def test_both_forms_give_the_textbook_logits(sizes):
    model, tokens = problem(*sizes)
    expected = textbook_logits({name: x.double() for name, x in model.weights().items()}, tokens)
    assert gap(model(tokens), expected) < TOLERANCE
    assert gap(quickest_form(model)(tokens), expected) < TOLERANCE


def test_the_readable_model_applies_every_bias():
    model, tokens = problem(*SIZES[2])
    generator = torch.Generator().manual_seed(0)
    for name, bias in model.named_parameters():
        if ".b_" in name:
            bias.normal_(generator=generator)
    assert gap(model(tokens), textbook_logits(dict(model.named_parameters()), tokens)) < TOLERANCE


def test_a_row_that_does_not_end_in_the_equals_sign_changes_no_other():
    model, tokens = problem(*SIZES[2])
    tokens[0, 2] = 3
    torch.testing.assert_close(model(tokens), textbook_logits(model.weights(), tokens))


@pytest.mark.parametrize(
    "changes",
    [
        {"layers": 3},
        {"activation": "silu"},
        {"layers": 2, "layer_norm": True},
        {"attention_rate": 0.3, "layers": 2},
        {"equals_token": False},
    ],
    ids=str,
)
def test_shapes_that_do_not_fold_get_the_textbook_logits_and_gradients(changes):
    model = Transformer(7, shape := Shape(d_model=8, heads=2, d_head=3, d_mlp=5, **changes)).initialize(0)
    tokens, weights = every_pair(7), model.weights()
    function = getattr(nn.functional, shape.activation)
    logits = textbook_logits(weights, tokens[:, : shape.positions], function, shape.attention_rate)
    assert gap(quickest_form(model)(tokens), logits) < TOLERANCE
    expected = torch.autograd.grad(textbook_loss(logits, answers(tokens)), [*weights.values()])
    assert (
        max(map(gap, gradients_for(model, tokens, answers(tokens))(), expected, strict=True)) < 10 * TOLERANCE
    )


@pytest.mark.parametrize(("operation", "d_mlp"), [("S4", 64), ("divide", 37)])
def test_the_kernels_give_the_mlps_textbook_gradients(operation, d_mlp):
    table = operation_named(operation, 13)
    model = Perceptron(table.order, Shape(architecture="mlp", d_model=9, d_mlp=d_mlp, heads=4, d_head=1))
    tokens, labels, weights = (
        torch.tensor(table.tokens),
        torch.tensor(table.labels),
        model.initialize(0).weights(),
    )
    logits, gradients = textbook_mlp_logits(weights, tokens), gradients_for(model, tokens, labels)
    assert max(gap(model(tokens), logits), gap(quickest_form(model)(tokens), logits)) < TOLERANCE
    expected = torch.autograd.grad(textbook_loss(logits, labels), [*weights.values()])
    assert (
        isinstance(gradients, KernelGradients)
        and max(map(gap, gradients(), expected, strict=True)) < TOLERANCE
    )


@pytest.mark.parametrize("form", [KernelGradients, TorchGradients])
@pytest.mark.parametrize("sizes", SIZES)
def test_the_folded_step_gives_every_textbook_gradient(sizes, form):
    model, tokens = problem(*sizes)
    gradients = form(model, tokens, answers(tokens))
    gradients()  # buffers are reused, so the second call is the one that can go wrong
    for name, found, expected in zip(
        model.weights(), gradients(), textbook_gradients(model, tokens), strict=True
    ):
        assert gap(found, expected) < TOLERANCE, name


def test_the_kernels_follow_any_table_of_answers():
    model, tokens = problem(*SIZES[2])
    labels = torch.randint(model.modulus, [len(tokens)], generator=torch.Generator().manual_seed(0))
    expected = torch.autograd.grad(
        textbook_loss(textbook_logits(model.weights(), tokens), labels), [*model.weights().values()]
    )
    assert max(map(gap, KernelGradients(model, tokens, labels)(), expected, strict=True)) < TOLERANCE


def test_gradients_stay_right_when_the_loss_is_tiny(grokked):
    tokens = clear_of_kinks(grokked.model.weights(), grokked.tokens[grokked.is_training])
    model = Transformer(grokked.model.modulus, grokked.model.shape)
    model.load_state_dict(grokked.model.state_dict())
    while cross_entropy(model(tokens), answers(tokens)).mean() > 1e-8:
        model.unembed.W_U.data *= 1.1
    for found, expected in zip(
        KernelGradients(model, tokens, answers(tokens))(), textbook_gradients(model, tokens), strict=True
    ):
        assert gap(found, expected) < 1e-4  # logits near 50 are only known to 1e-5 in float32


def test_a_loss_of_1e_minus_12_does_not_round_to_zero():
    assert cross_entropy(
        torch.tensor([[np.log(1e12), 0]]).float(), torch.tensor([0])
    ).item() == pytest.approx(1e-12, rel=1e-5, abs=0)


def test_the_quick_loss_is_torchs_in_float64():
    logits, labels = 9 * torch.randn(50, 7, generator=torch.Generator().manual_seed(0)), torch.arange(50) % 7
    losses, margins = losses_and_margins(logits, labels).T
    expected = nn.functional.cross_entropy(logits.double(), labels, reduction="none")
    torch.testing.assert_close(losses, expected, rtol=1e-5, atol=0)
    assert torch.equal(margins > 0, logits.argmax(1) == labels)


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_any_number_of_threads_gives_the_gradients_and_stays_as_set(threads):
    before, (model, tokens) = torch.get_num_threads(), problem(*SIZES[1])
    torch.set_num_threads(threads)
    try:
        gradients = KernelGradients(model, tokens, answers(tokens))()
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert max(map(gap, gradients, textbook_gradients(model, tokens), strict=True)) < TOLERANCE


def test_the_vectorized_exponential_has_float32_precision():
    for x in np.linspace(-29.9, 0, 500, dtype=np.float32):
        assert kernels.exp_of_negative(x) == pytest.approx(np.exp(np.float64(x)), rel=3e-7, abs=0)


@pytest.mark.parametrize("height", [1, 5, 6, 13])
def test_the_tiled_product_equals_numpys(height):
    random = np.random.default_rng(height)
    left, right, out = (random.normal(size=x).astype("f4") for x in [(height, 9), (9, 128), (height, 128)])
    expected = out + left @ right
    tiles.multiply(out, left, right, True)
    np.testing.assert_allclose(out, expected, atol=1e-5)


def test_the_torch_form_keeps_to_the_models_device():
    model, tokens = problem(*SIZES[3])
    assert folded_logits(fold(model.to("meta")), tokens.to("meta")).is_meta


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("sizes", SIZES)
def test_cuda_gives_every_textbook_gradient(sizes):
    model, tokens = problem(*sizes)
    expected = textbook_gradients(model, tokens)
    for found, wanted in zip(
        gradients_for(model.cuda(), tokens.cuda(), answers(tokens).cuda())(), expected, strict=True
    ):
        assert gap(found.cpu(), wanted) < TOLERANCE
