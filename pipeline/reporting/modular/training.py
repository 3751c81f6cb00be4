"""Present a training alone, for sweeps that ask only when a model groks."""

from typing import Any

from ...modular.history import TrainingRun
from ...studies.study import TRAINING, Study
from ..record import changes_of, save_record
from ..report import Finding, Report
from .story import story_of


def present(study: Study) -> Report:
    run = study.load(TRAINING, TrainingRun)
    metrics, tags = run_metrics(run), {"regime": run.history.regime}
    content: dict[str, Any] = {"metrics": metrics, "tags": tags, "training": run.key}
    described = {study.model_file.name: "The trained weights."}
    downloads = save_record(
        study,
        metrics | tags,
        model=study.model_file,
        descriptions=described,
        curves=[vars(run.history)],
        **content,
    )
    answer = [Finding(story_of([run.history]))]
    return Report(study.name, answer, "", [], [], changes=changes_of(study.settings), downloads=downloads)


def run_metrics(run: TrainingRun) -> dict[str, float | None]:
    history = run.history
    return {
        "test_accuracy": history.test_accuracy[-1],
        "train_accuracy": history.train_accuracy[-1],
        "memorized_at": history.memorized_at,
        "grokked_at": history.grokked_at,
        "epochs": history.epoch[-1],
    }
