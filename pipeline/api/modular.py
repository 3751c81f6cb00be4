"""Train a model of an operation from Python, with no files and no MLflow."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.settings import Device
from ..base.workspace import SHIPPED
from ..configuration.compose import compose
from ..modular.checkpoints import Checkpoint
from ..modular.pair_model import PairModel
from ..modular.settings import Architecture, Nonlinearity, Recipe
from ..modular.training import Trainer
from ..tracking.monitor import progress_bar, show_losses


@dataclass(frozen=True)
class TrainedTransformer:
    outcome: str
    grokked_at: int | None  # the first evaluated epoch with nearly all test pairs right
    history: pd.DataFrame = field(repr=False)  # one row per evaluation
    recipe: Recipe = field(repr=False)
    checkpoint: Checkpoint = field(repr=False)

    @property
    def model(self) -> PairModel:
        """On the CPU. Its state dict is in TransformerLens's layout, or an MLP's in Chughtai's."""
        return self.checkpoint.model

    def save(self, path: str | Path) -> None:
        """Write a safetensors checkpoint for `glassnet inspect`."""
        self.checkpoint.save(Path(path))


def train_modular(
    modulus: int | None = None,
    train_fraction: float | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    *,
    preset: str | None = None,
    operation: str | Path | None = None,
    architecture: Architecture | None = None,
    d_model: int | None = None,
    heads: int | None = None,
    d_head: int | None = None,
    d_mlp: int | None = None,
    layers: int | None = None,
    layer_norm: bool | None = None,
    activation: Nonlinearity | None = None,
    attention_rate: float | None = None,
    equals_token: bool | None = None,
    learning_rate: float | None = None,
    weight_decay: float | None = None,
    betas: tuple[float, float] | None = None,
    warmup_epochs: int | None = None,
    evaluate_every: int | None = None,
    stop_when_settled: bool | None = None,
    settle_epochs: int | None = None,
    settle_tolerance: float | None = None,
    device: Device | None = None,
    **by_full_name: Any,
) -> TrainedTransformer:
    """Train a model on an operation, until it has settled or reached `epochs`.

    `operation` is add, subtract, multiply, divide or a polynomial in a and b, each modulo `modulus`; a
    group such as C113, D59, A5 or S5; or a CSV file of answers.

    A setting that is left at None keeps its value from the preset, or else from conf/: a transformer that
    adds modulo 113, 30% of the pairs, at most 40,000 epochs, and seed 0.

    >>> result = train_modular(modulus=23, train_fraction=0.5, epochs=200, d_mlp=64)
    >>> result.history["epoch"].tolist()
    [0, 100, 200]
    >>> result.model.state_dict()["embed.W_E"].shape
    torch.Size([24, 128])
    """
    operation = operation and str(operation)
    given = {name: value for name, value in locals().items() if name != "by_full_name"}
    recipe = Recipe.of(compose("modular", given, by_full_name, conf=SHIPPED / "conf", schema=Recipe))
    trainer = Trainer(recipe)
    with progress_bar("training", total=recipe.training.epochs, unit="epoch") as bar:
        for history in trainer.run():
            show_losses(bar, vars(history))
    trainer.model.cpu()
    return TrainedTransformer(
        history.outcome, history.grokked_at, pd.DataFrame(vars(history)), recipe, trainer.checkpoint()
    )
