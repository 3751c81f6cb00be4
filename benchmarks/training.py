"""The transformer's training step, against TransformerLens and plain PyTorch."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor
from transformer_lens import HookedTransformer, HookedTransformerConfig

from benchmarks.textbook import answers, clear_of_kinks, textbook_logits, textbook_loss
from benchmarks.timing import Comparison, best_seconds
from glassnet.configuration.compose import compose
from glassnet.modular.settings import Recipe
from glassnet.modular.step import gradients_for
from glassnet.modular.training import Trainer

TOLERANCE = 1e-5
ROUNDS, SECONDS_PER_ROUND = 5, 0.4
CASES = [
    {},
    {"train_fraction": 0.7},
    {"modulus": 59},
    {"modulus": 118},
    {"modulus": 227},
    {"heads": 8, "d_head": 16},
    {"heads": 1, "d_head": 128},
    {"d_model": 256, "d_head": 64, "d_mlp": 1024},
    {"d_model": 96, "heads": 3, "d_mlp": 300},
]

Peer = tuple[Callable[[Tensor], Tensor], list[Tensor]]  # logits from tokens, and the weights


def trainer_for(**changes: object) -> Trainer:
    settings = compose("modular", {"device": "cpu"}, changes)
    return Trainer(Recipe.of(settings))


def hooked_transformer(trainer: Trainer) -> HookedTransformer:
    p, shape = trainer.model.modulus, trainer.model.shape
    sizes = {"n_heads": shape.heads, "d_model": shape.d_model, "d_head": shape.d_head, "d_mlp": shape.d_mlp}
    config = HookedTransformerConfig(
        n_layers=1,
        n_ctx=3,
        d_vocab=p + 1,
        d_vocab_out=p,
        act_fn="relu",
        normalization_type=None,
        device="cpu",
        **sizes,
    )
    model = HookedTransformer(config)
    model.load_state_dict(trainer.model.state_dict(), strict=True)
    for name, parameter in model.named_parameters():
        parameter.requires_grad_(name in trainer.model.weights())
    return model


def peers_of(trainer: Trainer) -> dict[str, Peer]:
    """Each with its own copy of the trainer's weights."""
    hooked = hooked_transformer(trainer)
    plain = {name: x.detach().clone().requires_grad_() for name, x in trainer.model.weights().items()}
    return {
        "TransformerLens": (
            lambda tokens: hooked(tokens)[:, -1],
            [hooked.get_parameter(name) for name in plain],
        ),
        "plain PyTorch": (partial(textbook_logits, plain), list(plain.values())),
    }


def largest_gap(trainer: Trainer, peer: Peer) -> float:
    """In the logits or in any gradient, relative to its norm."""
    (logits, weights), model = peer, trainer.model
    tokens = clear_of_kinks(model.weights(), trainer.tokens[trainer.is_training])
    ours = [model(tokens), *gradients_for(model, tokens, answers(tokens))()]
    theirs = [logits(tokens), *torch.autograd.grad(textbook_loss(logits(tokens), answers(tokens)), weights)]
    return max(((x - y).norm() / y.norm()).item() for x, y in zip(ours, theirs, strict=True))


def step_of(trainer: Trainer, peer: Peer) -> Callable[[], None]:
    (logits, weights), training = peer, trainer.recipe.training
    tokens = trainer.tokens[trainer.is_training]
    labels = answers(tokens)
    optimizer = torch.optim.AdamW(
        weights, training.learning_rate, training.betas, weight_decay=training.weight_decay, fused=True
    )

    def step() -> None:
        optimizer.zero_grad()
        textbook_loss(logits(tokens), labels).backward()
        optimizer.step()

    return step


def _best_within(step: Callable[[], None], seconds: float) -> float:
    """Every side gets the same time, and at least two steps."""
    first, _ = best_seconds(step, 1)
    return min(first, best_seconds(step, max(1, int(seconds / first)))[0])


def compare_step(changes: dict[str, object]) -> Comparison:
    trainer = trainer_for(**changes)
    peers = peers_of(trainer)
    gap = max(largest_gap(trainer, peer) for peer in peers.values())
    if gap > TOLERANCE:
        raise AssertionError(f"{changes}: glassnet and a peer differ by {gap:.1e}")
    steps = {name: step_of(trainer, peer) for name, peer in peers.items()}
    steps["glassnet"] = trainer.step
    # In rounds, so that a busy spell on the machine falls on every side.
    rounds = [
        {name: _best_within(step, SECONDS_PER_ROUND) for name, step in steps.items()} for _ in range(ROUNDS)
    ]
    seconds = {name: min(times[name] for times in rounds) for name in steps}
    ours, peer = seconds.pop("glassnet"), min(seconds, key=seconds.__getitem__)
    work = "Training step, " + (", ".join(f"{key}={value}" for key, value in changes.items()) or "default")
    return Comparison(work, peer, ours, seconds[peer], 15, f"logits and gradients within {gap:.0e}")


def comparisons() -> Iterator[Comparison]:
    yield from map(compare_step, CASES)
