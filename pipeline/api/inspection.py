"""Find the circuit in a model from Python, leaving no files and no MLflow run."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from ..base.workspace import SHIPPED
from ..circuits.results import Dissection, HybridComparison, Progress
from ..configuration.compose import compose
from ..configuration.keys import Keys
from ..modular.history import snapshot_file
from ..studies.kinds import CheckpointStudy
from ..studies.modular.results import ModularResults
from ..studies.study import TRAINING, Study
from .models import write_model
from .modular import TrainedTransformer
from .reports import Reported, run_and_collect, scratch_folder
from .torch_state import usual_torch


@dataclass(frozen=True)
class Inspection(Reported):
    """The last three hold the numbers behind every figure and table."""

    dissection: Dissection = field(repr=False)
    hybrids: HybridComparison = field(repr=False)
    progress: Progress | None = field(repr=False)  # only of a run


@usual_torch()
def inspect(
    model: TrainedTransformer | torch.nn.Module | dict[str, Any] | str | Path, **settings: Any
) -> Inspection:
    """Find what a model computes and how, and replace it with its formula, as `glassnet inspect` does.

    Args:
        model: A checkpoint's path; a module or a state dict in a layout that `load_checkpoint` reads, such
            as a `HookedTransformer`; or the result of `train_modular`, which adds its training.
        settings: Any of that command's, such as `operation="S5"` or `autoencoder=True`.
    """
    run = model if isinstance(model, TrainedTransformer) else None
    with scratch_folder() as folder:
        if isinstance(model, str | os.PathLike):
            file = Path(model)
        else:
            write_model(run.model_at(max(run.checkpoints)) if run else model, file := folder / "model")
        layers = _chosen_for(run) if run else {}, {"file": file}, settings
        composed = compose("checkpoint", *layers, conf=SHIPPED / "conf")
        study = Study.in_folder(file.name, composed, folder / "out")
        if run:
            study.save(TRAINING, run.training)
            for epoch, snapshot in run.checkpoints.items():
                snapshot.save(study.results / TRAINING / snapshot_file(epoch))
        reported, results = run_and_collect(study), ModularResults.load(study)
    return Inspection(*reported, results.dissection, results.comparison, results.progress)


def _chosen_for(run: TrainedTransformer) -> dict[str, Any]:
    """Those of its own settings that the analysis reads."""
    own = Keys(CheckpointStudy).full_names
    return {
        x: y
        for x, y in run.settings["changes"].items()
        if own.get(x, "").startswith(("analysis.", "hybrids."))
    }
