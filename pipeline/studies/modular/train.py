"""Train one transformer, going on from where an interrupted run of the same recipe stopped."""

import shutil
import time
from pathlib import Path

from filelock import FileLock

from ... import storage
from ...modular.checkpoints import checkpoint_bytes, save_checkpoint
from ...modular.settings import Recipe as Needs
from ...modular.snapshots import snapshot_epochs
from ...modular.training import Trainer, TrainerState
from ...workspace import state_folder
from ..study import Study
from ..watch import training_key, watching
from . import files

SECONDS_BETWEEN_SAVES = 2


def train(study: Study) -> None:
    recipe = study.read(Needs)
    key = training_key(recipe, code=["modular/*.py", "studies/modular/train.py"], data=[])
    # Outside the outputs, which DVC deletes before a stage runs.
    unfinished = state_folder("unfinished") / key
    with FileLock(state_folder("locks") / f"{key}.lock"):
        trainer = _train_in(unfinished, study, recipe, key)
        shutil.rmtree(study.results / files.SNAPSHOTS, ignore_errors=True)
        shutil.copytree(
            unfinished / "snapshots", study.results / files.SNAPSHOTS, ignore=shutil.ignore_patterns(".*")
        )
        save_checkpoint(study.results / files.MODEL, trainer.model, recipe, epoch=trainer.epoch)
        storage.save(study.results / files.RUN, files.TrainingRun(trainer.history, key))
        shutil.rmtree(unfinished)
    print(f"{study.name}: {trainer.history.outcome}")


def _train_in(folder: Path, study: Study, recipe: Needs, key: str) -> Trainer:
    trainer, state = Trainer(recipe), folder / "state.safetensors"
    if state.exists():
        trainer.restore(storage.load(state, TrainerState))
        print(f"{study.name}: resuming at epoch {trainer.epoch:,}", flush=True)
    wanted = snapshot_epochs(
        recipe.training, bytes_each=len(checkpoint_bytes(trainer.model, recipe, epoch=0))
    )
    saved = time.monotonic()
    with watching(study, recipe, key, epochs=recipe.training.epochs, start=trainer.epoch) as show:
        for history in trainer.run():
            if trainer.epoch in wanted or trainer.finished:
                snapshot = folder / "snapshots" / f"epoch-{trainer.epoch:07d}.safetensors"
                save_checkpoint(snapshot, trainer.model, recipe, epoch=trainer.epoch)
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES or trainer.finished:
                storage.save(state, trainer.state())
                saved = time.monotonic()
            show(vars(history))
    return trainer
