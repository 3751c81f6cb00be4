"""Present a training alone, for sweeps that ask only when a model groks."""

from typing import Any

from ...modular.history import TrainingRun
from ...studies.study import TRAINING, Study
from ..record import changes_of, save_record
from ..report import Report


def present(study: Study) -> Report:
    run = study.load(TRAINING, TrainingRun)
    metrics, tags = run_metrics(run), {"regime": run.history.regime}
    content: dict[str, Any] = {"metrics": metrics, "tags": tags, "training": run.key}
    save_record(study, metrics | tags, model=study.model_file, curves=[vars(run.history)], **content)
    return Report(study.name, [run.history.outcome], [], [], changes_of(study.settings))


def run_metrics(run: TrainingRun) -> dict[str, float | None]:
    history = run.history
    return {
        "test_accuracy": history.test_accuracy[-1],
        "train_accuracy": history.train_accuracy[-1],
        "memorized_at": history.memorized_at,
        "grokked_at": history.grokked_at,
        "epochs": history.epoch[-1],
    }
