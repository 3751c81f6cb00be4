"""Train an adder from Python, with no files and no MLflow."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .configuration.compose import compose
from .errors import GlassnetError
from .modular.checkpoints import save_checkpoint
from .modular.settings import Recipe
from .modular.training import Trainer
from .modular.transformer import Transformer
from .studies.bars import progress_bar, show_losses
from .workspace import SHIPPED


@dataclass(frozen=True)
class TrainedAdder:
    outcome: str
    grokked_at: int | None  # the first evaluated epoch with over 99% of the test pairs right
    history: pd.DataFrame = field(repr=False)  # one row per evaluation
    model: Transformer = field(repr=False)  # on the CPU; its state dict is in TransformerLens's layout
    recipe: Recipe = field(repr=False)

    def save(self, path: str | Path) -> None:
        """Write a safetensors checkpoint for `glassnet inspect`."""
        save_checkpoint(Path(path), self.model, self.recipe, epoch=int(self.history["epoch"].iloc[-1]))


def train_modular(
    modulus: int = 113, train_fraction: float = 0.3, epochs: int | None = None, seed: int = 0, **settings: Any
) -> TrainedAdder:
    """Train a one-layer transformer on (a + b) mod `modulus`, until it has settled.

    `epochs` is the limit, which is otherwise that of conf/training/.

    Further keywords are settings by their short names, such as `weight_decay=2` or `device="cpu"`.

    >>> result = train_modular(modulus=23, train_fraction=0.5, epochs=200, d_mlp=64)
    >>> result.history["epoch"].tolist()
    [0, 100, 200]
    >>> result.model.state_dict()["embed.W_E"].shape
    torch.Size([24, 128])
    """
    if "preset" in settings:  # the arguments' defaults would win over it unnoticed
        raise GlassnetError("train_modular takes no preset; pass the preset's values from conf/preset/")
    given = {"modulus": modulus, "train_fraction": train_fraction, "epochs": epochs, "seed": seed}
    composed = compose("modular", given, settings, conf=SHIPPED / "conf")
    trainer = Trainer(Recipe.model_validate({key: composed[key] for key in Recipe.model_fields}))
    with progress_bar("training", total=trainer.recipe.training.epochs, unit="epoch") as bar:
        for history in trainer.run():
            show_losses(bar, vars(history))
    table = pd.DataFrame(vars(history))
    return TrainedAdder(history.outcome, history.grokked_at, table, trainer.model.cpu(), trainer.recipe)
