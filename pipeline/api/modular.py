"""Train a model of an operation from Python, with no files and no MLflow."""

import base64
import copy
import html
import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.errors import GlassnetError
from ..base.settings import Device
from ..base.workspace import SHIPPED
from ..circuits.analysis import find_key
from ..circuits.pairs import Pairs
from ..circuits.progress import measure_progress
from ..circuits.settings import Analysis
from ..configuration.compose import compose
from ..modular.checkpoints import Checkpoint
from ..modular.history import Regime, TrainingRun
from ..modular.pair_model import PairModel
from ..modular.settings import Architecture, Loss, Method, Nonlinearity, Recipe, Schedule
from ..modular.training import Trainer
from ..reporting.words import listed
from ..tracking.monitor import epoch_bar, show_losses
from .models import handed_out
from .torch_state import usual_torch


@dataclass(frozen=True)
class TrainedTransformer:
    outcome: str
    regime: Regime
    grokked_at: int | None  # the first evaluated epoch with nearly all test pairs right
    history: pd.DataFrame = field(repr=False)  # one row per evaluation
    recipe: Recipe = field(repr=False)
    training: TrainingRun = field(repr=False)
    checkpoints: dict[int, Checkpoint] = field(repr=False)  # by epoch
    settings: dict[str, Any] = field(repr=False)

    @cached_property
    def model(self) -> PairModel:
        """On the CPU. Its state dict is in TransformerLens's layout, or an MLP's in Chughtai's."""
        return self.model_at(self.snapshots[-1])

    @property
    def checkpoint(self) -> Checkpoint:
        assert self.model.checkpoint is not None
        return self.model.checkpoint

    @property
    def snapshots(self) -> list[int]:
        """The epochs whose weights were kept."""
        return list(self.checkpoints)

    def model_at(self, epoch: int) -> PairModel:
        if epoch not in self.checkpoints:
            nearest = sorted(sorted(self.checkpoints, key=lambda kept: abs(kept - epoch))[:2])
            raise GlassnetError(f"no snapshot at epoch {epoch}; the nearest are at {listed(nearest)}")
        return handed_out(self.checkpoints[epoch])

    @property
    def key(self) -> list[str]:
        """The columns of `progress` that the last model's circuit uses; none if it has no circuit."""
        return self._followed[1]

    @property
    def progress(self) -> pd.DataFrame:
        """At each snapshot: the history, the progress measures, and each frequency's share of W_L.

        A group that is not cyclic has representations in place of frequencies.
        """
        return self._followed[0]

    @cached_property
    @usual_torch()
    def _followed(self) -> tuple[pd.DataFrame, list[str]]:
        pairs = Pairs.of(self.checkpoints[self.snapshots[-1]])
        key = find_key(pairs, Analysis.of(self.settings["analysis"]))
        progress = measure_progress(self.checkpoints.values(), self.training.history, key)
        names = [x.name for x in pairs.structure.group.representations[1:]]
        measures = pd.DataFrame(progress.measures).join(pd.DataFrame(progress.W_L_shares, columns=names))
        return self.history.merge(measures), [names[k - 1] for k in key]

    def save(self, path: str | Path) -> None:
        """Write a safetensors checkpoint for `load_checkpoint` and `glassnet inspect`."""
        self.checkpoint.save(Path(path))

    def _repr_html_(self) -> str:
        from ..reporting.figures.grokking import learning_curves  # matplotlib, which training does without
        from .reports import own_style

        with own_style():
            figure = learning_curves(self.training.history, None, self.recipe.task.modulus)
            figure.savefig(picture := io.BytesIO(), format="png", dpi=90)
        source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
        text = html.escape(self.outcome[0].upper() + self.outcome[1:])
        return (
            f'<p>{text}</p><img src="{source}" alt="Loss and accuracy over training" style="max-width: 100%">'
        )


@usual_torch()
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
    schedule: Schedule | None = None,
    batch_size: int | None = None,
    optimizer: Method | None = None,
    loss: Loss | None = None,
    init_scale: float | None = None,
    start_from: str | Path | PairModel | TrainedTransformer | None = None,
    stop_when_grokked: bool | None = None,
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
    adds modulo 113, 30% of the pairs, at most 40,000 epochs, and seed 0. `start_from` brings its own task,
    model and seed instead.

    >>> result = train_modular(modulus=23, train_fraction=0.5, epochs=200, d_mlp=64)
    >>> result.history["epoch"].tolist()
    [0, 100, 200]
    >>> result.model.state_dict()["embed.W_E"].shape
    torch.Size([24, 128])
    """
    given = {name: value for name, value in locals().items() if name != "by_full_name"}
    model = start_from.model if isinstance(start_from, TrainedTransformer) else start_from
    start = model.checkpoint if isinstance(model, PairModel) else None
    given["start_from"] = "an earlier model" if start else model
    settings = compose("modular", given, by_full_name, conf=SHIPPED / "conf", start=start)
    trainer, checkpoints = Trainer(recipe := Recipe.of(settings), start), {}
    with epoch_bar(
        "training", recipe.training.epochs, may_stop_sooner=recipe.training.may_stop_sooner
    ) as bar:
        for history in trainer.run():
            show_losses(bar, vars(history))
            if trainer.is_at_snapshot:
                kept = copy.deepcopy(trainer.model).cpu().requires_grad_(False)
                checkpoints[trainer.epoch] = replace(trainer.checkpoint(), model=kept)
    return TrainedTransformer(
        history.outcome + f". {trainer.start}" * bool(trainer.start),
        history.regime,
        history.grokked_at,
        pd.DataFrame(vars(history)),
        recipe,
        TrainingRun(history, "", trainer.start),
        checkpoints,
        settings,
    )
