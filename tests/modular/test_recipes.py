"""The ways to grok sooner, each against its formula on the textbook model."""

import math

import numpy as np
import pytest
import torch

from benchmarks.textbook import answers, clear_of_kinks, textbook_logits, textbook_loss
from glassnet.base import storage
from glassnet.modular.history import History
from glassnet.modular.optimizers import Muon, Perpendicular, orthogonalized
from glassnet.modular.step import KernelGradients, TorchGradients
from glassnet.modular.training import Trainer, TrainerState

SIZE = {"modulus": 13, "d_model": 16, "d_head": 4, "d_mlp": 24}
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")),
]
RECIPES = [
    {},
    {"optimizer": "grokfast"},
    {"optimizer": "perpendicular"},
    {"optimizer": "muon"},
    {"loss": "stablemax"},
    {"batch_size": 50},
    {"schedule": "cosine"},
    {"loss": "stablemax", "optimizer": "perpendicular", "batch_size": 70},
]


def stablemax_loss(logits, labels):
    s = torch.where(logits >= 0, logits + 1, 1 / (1 - logits.clamp(max=0)))
    return -(s / s.sum(1, keepdim=True))[range(len(s)), labels].log().mean()


def muon_direction(matrix):
    """Through the singular values, to which the iteration applies a polynomial five times."""
    U, values, V = torch.linalg.svd(matrix / matrix.norm(), full_matrices=False)
    for _ in range(5):
        values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
    return U * values @ V


def by_the_formulas(trainer):
    training, tokens = trainer.recipe.training, trainer.tokens[trainer.is_training].cpu()
    weights = {
        name: x.detach().cpu().double().requires_grad_() for name, x in trainer.model.weights().items()
    }
    hidden = [name for name in weights if training.optimizer == "muon" and name.startswith("blocks")]
    rest = [x for name, x in weights.items() if name not in hidden]
    adam = torch.optim.AdamW(rest, betas=training.betas, weight_decay=training.weight_decay)
    memory, steps = dict.fromkeys(weights, 0), math.ceil(len(tokens) / (training.batch_size or len(tokens)))
    for epoch in range(training.epochs):
        order = np.random.default_rng([trainer.recipe.seed, epoch + 1]).permutation(len(tokens))
        for step, batch in enumerate(tokens[order].tensor_split(steps), start=1):
            time = epoch + step / steps
            rate = training.learning_rate * min(1, time / training.warmup_epochs)
            rate *= (
                math.cos(math.pi / 2 * time / training.epochs) ** 2 if training.schedule == "cosine" else 1
            )
            loss = stablemax_loss if training.loss == "stablemax" else textbook_loss
            slopes = torch.autograd.grad(
                loss(textbook_logits(weights, batch), answers(batch)), [*weights.values()]
            )
            for (name, weight), g in zip(weights.items(), slopes, strict=True):
                w = weight.detach()
                if training.optimizer == "grokfast":
                    memory[name] = 0.98 * memory[name] + 0.02 * g
                    g = g + 2 * memory[name]
                if training.optimizer == "perpendicular":
                    across = g - (g * w).sum() / (w * w).sum() * w
                    g = across * g.norm() / across.norm()
                weight.grad = g
                if name in hidden:
                    memory[name] = 0.95 * memory[name] + g
                    ahead, side = g + 0.95 * memory[name], 0 if name.endswith("W_O") else 1
                    joined = torch.cat([*ahead], side) if w.ndim == 3 else ahead
                    move = muon_direction(joined) * 0.2 * max(joined.shape) ** 0.5
                    move = torch.stack(move.chunk(len(w), side)) if w.ndim == 3 else move
                    w -= rate * (training.weight_decay * w + move)
            adam.param_groups[0]["lr"] = rate
            adam.step()
    return weights


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("changes", RECIPES, ids=str)
def test_training_follows_the_formula(adder_recipe, changes, device):
    # Few epochs, as one ReLU that rounds the other way soon tells.
    trainer = Trainer(adder_recipe(epochs=6, warmup_epochs=3, device=device, **SIZE, **changes))
    first, expected = [x.cpu().clone() for x in trainer.weights], by_the_formulas(trainer)
    list(trainer.run())
    for (name, wanted), found, start in zip(expected.items(), trainer.weights, first, strict=True):
        assert (found.cpu() - wanted).norm() < 3e-4 * (wanted - start).norm(), name


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("changes", [*RECIPES[:4], RECIPES[-1]], ids=str)
def test_a_restored_run_ends_with_the_same_weights(adder_recipe, train_adder, tmp_path, changes, device):
    changes = changes | SIZE | {"epochs": 15, "evaluate_every": 5, "device": device}
    first = Trainer(adder_recipe(**changes))
    next(history for history in first.run() if history.epoch[-1] == 5)
    storage.save(tmp_path / "state", first.state())
    second = Trainer(adder_recipe(**changes))
    second.restore(storage.load(tmp_path / "state", TrainerState))
    list(second.run())
    whole = train_adder(**changes)
    assert second.history == whole.history
    assert all(map(torch.equal, second.weights, whole.weights, strict=True))


@pytest.mark.parametrize("form", [KernelGradients, TorchGradients])
def test_stablemax_has_its_formulas_gradient_on_a_minibatch_with_large_logits(grokked, form):
    model = grokked.model
    tokens = clear_of_kinks(model.weights(), grokked.tokens)
    batch, weights = np.arange(len(tokens))[::-3].copy(), {x: y.double() for x, y in model.weights().items()}
    loss = stablemax_loss(textbook_logits(weights, tokens[batch]), answers(tokens[batch]))
    found = form(model, tokens, answers(tokens), "stablemax")(batch)
    for own, wanted in zip(found, torch.autograd.grad(loss, [*weights.values()]), strict=True):
        assert (own - wanted).norm() < 1e-4 * wanted.norm()


def test_muon_is_torchs_own_up_to_its_bfloat16():
    start, *gradients = torch.randn(4, 12, 20, generator=torch.Generator().manual_seed(0))
    own, theirs = start.clone(), start.clone()
    optimizers = (
        Muon([own], {"lr": 0.1, "decay": 0.5, "axis": 0}),
        torch.optim.Muon([theirs], 0.1, 0.5, adjust_lr_fn="match_rms_adamw"),
    )
    for gradient in gradients:
        own.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (own - theirs).norm() < 0.03 * (theirs - start).norm()
    assert not orthogonalized(torch.zeros(3, 2)).any()


@pytest.mark.parametrize(
    ("weight", "gradient", "expected"),
    [
        ([2, 0], [3e-25, 4e-25], [0, 5e-25]),
        ([0, 0], [3, 4], [3, 4]),
        ([1, 0], [2, 0], [0, 0]),
        ([1, 1], [0, 0], [0, 0]),
    ],
)
def test_the_perpendicular_gradient_by_hand(weight, gradient, expected):
    weight = torch.tensor(weight).float()
    weight.grad = torch.tensor(gradient).float()
    Perpendicular([weight], {}).step()
    assert weight.grad.tolist() == pytest.approx(expected, rel=1e-6, abs=1e-35)


@pytest.mark.parametrize("shape", [{"layer_norm": True, "layers": 2}, {"architecture": "mlp"}], ids=str)
def test_init_scale_multiplies_the_matrices_and_muon_suits_any_shape(adder_recipe, shape):
    usual, small = (
        Trainer(adder_recipe(init_scale=x, optimizer="muon", epochs=20, **SIZE, **shape)) for x in (1, 0.25)
    )
    for name, weight in usual.model.weights().items():
        assert torch.equal(small.model.weights()[name], weight * (1 if "ln" in name else 0.25))
    *_, history = usual.run()
    assert history.train_loss[-1] < history.train_loss[0] - 0.05


def test_a_run_can_stop_as_it_groks(train_adder, grokked):
    assert train_adder(stop_when_grokked=True).epoch == grokked.history.grokked_at


@pytest.mark.parametrize(
    ("train", "test", "regime"),
    [
        ([0, 0.5, 0.8, 0.89, 0.9], [0, 0, 0, 0.1, 0.1], "does not fit"),
        ([0, 1, 1, 1, 1], [0, 0, 0.1, 0.3, 0.6], "memorizes"),
        ([0, 1, 1, 0.5, 0], [0, 0.5, 0.95, 0.5, 0], "does not fit"),
        ([0, 1, 1, 1, 1], [0, 0, 0, 0.5, 0.97], "groks"),
        ([0, 1, 1, 1, 1], [0, 0, 0.5, 1, 1], "generalizes at once"),
        ([0, 0.1, 0.2, 0.5, 1], [0, 0, 0.1, 0.4, 1], "generalizes at once"),
        ([1, 1, 1, 1, 1], [1, 1, 1, 1, 1], "generalizes at once"),
    ],
)
def test_the_four_outcomes(train, test, regime):
    assert History([0, 100, 200, 300, 400], train_accuracy=train, test_accuracy=test).regime == regime
