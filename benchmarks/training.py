"""The transformer's training step, against TransformerLens and plain PyTorch."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from transformer_lens import HookedTransformer, HookedTransformerConfig

from benchmarks.textbook import textbook_logits, textbook_loss
from benchmarks.timing import Comparison, best_seconds
from glassnet.configuration.compose import compose
from glassnet.modular.settings import Recipe
from glassnet.modular.task import answers
from glassnet.modular.training import Trainer

TOLERANCE = 1e-5
ROUNDS = 5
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


def trainer_for(**changes: object) -> Trainer:
    settings = compose("modular", {"device": "cpu"}, changes)
    return Trainer(Recipe.model_validate({key: settings[key] for key in Recipe.model_fields}))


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


def peer_steps(trainer: Trainer) -> tuple[dict[str, Callable[[], None]], float]:
    """Each peer's step from the trainer's weights, and the largest gap in the logits or in any gradient."""
    tokens, training = trainer.tokens[trainer.is_training], trainer.recipe.training
    labels, hooked = answers(tokens), hooked_transformer(trainer)
    plain = {name: x.detach().clone().requires_grad_() for name, x in trainer.model.weights().items()}
    peers = {
        "TransformerLens": (lambda: hooked(tokens)[:, -1], [hooked.get_parameter(name) for name in plain]),
        "plain PyTorch": (lambda: textbook_logits(plain, tokens), list(plain.values())),
    }
    ours, gap = [trainer.model(tokens), *trainer.gradients()], 0.0
    for logits, weights in peers.values():
        theirs = [logits(), *torch.autograd.grad(textbook_loss(logits(), labels), weights)]
        gap = max(gap, *(((x - y).norm() / y.norm()).item() for x, y in zip(ours, theirs, strict=True)))

    def stepper(logits: Callable[[], Tensor], weights: list[Tensor]) -> Callable[[], None]:
        optimizer = torch.optim.AdamW(
            weights, training.learning_rate, training.betas, weight_decay=training.weight_decay, fused=True
        )

        def step() -> None:
            optimizer.zero_grad()
            textbook_loss(logits(), labels).backward()
            optimizer.step()

        return step

    return {name: stepper(*peer) for name, peer in peers.items()}, gap


def compare_step(changes: dict[str, object]) -> Comparison:
    trainer = trainer_for(**changes)
    steps, gap = peer_steps(trainer)
    if gap > TOLERANCE:
        raise AssertionError(f"{changes}: glassnet and a peer differ by {gap:.1e}")
    steps["glassnet"] = trainer.step
    # In rounds, so that a busy spell on the machine falls on every side.
    rounds = [{name: best_seconds(step, 3)[0] for name, step in steps.items()} for _ in range(ROUNDS)]
    seconds = {name: min(times[name] for times in rounds) for name in steps}
    ours, peer = seconds.pop("glassnet"), min(seconds, key=seconds.__getitem__)
    work = "Training step, " + (", ".join(f"{key}={value}" for key, value in changes.items()) or "default")
    return Comparison(work, peer, ours, seconds[peer], 15, f"logits and gradients within {gap:.0e}")


def comparisons() -> Iterator[Comparison]:
    yield from map(compare_step, CASES)
