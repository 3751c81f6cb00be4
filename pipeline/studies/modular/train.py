"""Train one transformer, going on from where an interrupted run of the same recipe stopped."""

import shutil
import time
from pathlib import Path

from filelock import FileLock

from ...base import storage
from ...base.devices import training_key
from ...base.files import unchanged
from ...base.workspace import state_folder
from ...modular.history import SNAPSHOTS, TrainingRun, snapshot_file
from ...modular.settings import Recipe as Needs
from ...modular.training import Trainer, TrainerState
from ..study import TRAINING, Study

SECONDS_BETWEEN_SAVES = 2


def train(study: Study) -> None:
    recipe = Needs.of(study.settings)
    key, snapshots = training_key(recipe, __file__, recipe.files), study.results / TRAINING / SNAPSHOTS
    # Outside the outputs, which DVC deletes before a stage runs.
    unfinished = state_folder("unfinished") / key
    with FileLock(state_folder("locks") / f"{key}.lock"):
        trainer = _train_in(unfinished, study, recipe, key)
        shutil.rmtree(snapshots, ignore_errors=True)
        shutil.copytree(unfinished / SNAPSHOTS, snapshots, ignore=shutil.ignore_patterns(".*"))
        trainer.checkpoint().save(study.model_file)
        study.save(TRAINING, TrainingRun(trainer.history, key, trainer.start))
        shutil.rmtree(unfinished)
    print(f"{study.name}: {trainer.history.outcome}" + f". {trainer.start}" * bool(trainer.start))


def _train_in(folder: Path, study: Study, recipe: Needs, key: str) -> Trainer:
    with unchanged(*recipe.files, expected=study.input_digest):
        trainer, state = Trainer(recipe), folder / "state.safetensors"
    if state.exists():
        trainer.restore(storage.load(state, TrainerState))
        print(f"{study.name}: resuming at epoch {trainer.epoch:,}", flush=True)
    saved = time.monotonic()
    with study.monitor.training(
        study,
        recipe,
        key,
        epochs=recipe.training.epochs,
        may_stop_sooner=recipe.training.may_stop_sooner,
        start=trainer.epoch,
    ) as show:
        for history in trainer.run():
            if trainer.is_at_snapshot:
                trainer.checkpoint().save(folder / snapshot_file(trainer.epoch))
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES or trainer.finished:
                storage.save(state, trainer.state())
                saved = time.monotonic()
            show(vars(history))
    return trainer
