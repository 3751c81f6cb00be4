"""The kinds of study. The configuration, the stages, the commands and the sweeps know them only from here."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ..attribution.settings import Shapley
from ..base.fingerprint import fingerprint, source_of
from ..base.process import releasing_memory
from ..base.settings import Device, FigureFormat, Seed, Settings
from ..circuits.settings import Analysis, Given, Hybrids
from ..modular.settings import Recipe
from ..networks.settings import Network
from ..tables.points import Points
from ..tables.settings import Reading
from .study import ANALYSIS, ATTRIBUTION, HYBRIDS, PREPARED, TRAINING, Study
from .table.settings import Splits


@dataclass(frozen=True)
class Outcome:
    """What a sweep compares its trials by."""

    metric: str
    name: str
    style: str
    best: Callable[[Iterable[float]], float]


@dataclass(frozen=True)
class Kind:
    """Modules are named, not imported, so that a bad file is refused before torch has loaded."""

    settings: type[Settings]
    # In order, each step's module and the folder that it writes. The module `x.name` has the function
    # `name(study)`, and a class `Needs` of the settings that it reads.
    steps: dict[str, str]
    report: str  # the module with `present(study)` and, for the pipeline's page, `overview(studies)`
    experiment: str  # in MLflow
    section: str | None = None  # of params.yaml
    outcome: Outcome | None = None
    # The user's files that the first step reads, from the settings. Its `file` is a stage's own dependency.
    inputs: Callable[[Mapping[str, Any]], list[Path]] = lambda settings: []
    choices: dict[str, str] = field(default_factory=dict)  # files in conf/, in place of a group's default

    @property
    def modules(self) -> dict[str, str]:
        """By the name of the step; `present` comes last."""
        return {module.rpartition(".")[2]: module for module in self.steps} | {"present": self.report}

    def fingerprints(self) -> dict[str, str]:
        return {step: fingerprint(source_of(module)) for step, module in self.modules.items()}


class Drawn(Settings):
    figure_format: FigureFormat = "png"


class ModularStudy(Drawn, Recipe):
    analysis: Analysis
    hybrids: Hybrids


class CheckpointStudy(Drawn):
    file: str
    given: Given
    analysis: Analysis
    hybrids: Hybrids


class TableStudy(Drawn):
    file: str
    target: str
    reading: Reading
    splits: Splits
    network: Network
    attribution: Shapley
    log_rows: bool
    seed: Seed
    device: Device


class ClassifierStudy(Drawn):
    points: Points
    network: Network
    seed: Seed
    device: Device


_DISSECT = {"studies.modular.analyze": ANALYSIS, "studies.modular.hybridize": HYBRIDS}
_TRAINING = Kind(
    Recipe,
    {"studies.modular.train": TRAINING},
    "reporting.modular.training",
    "Modular addition",
    outcome=Outcome("grokked_at", "epochs to grok", ",.0f", min),
    inputs=lambda settings: Recipe.of(settings).files,
)
KINDS = {
    "modular": replace(
        _TRAINING,
        settings=ModularStudy,
        steps=_TRAINING.steps | _DISSECT,
        report="reporting.modular.report",
        section="transformers",
    ),
    "training": _TRAINING,  # for sweeps that need no analysis
    "checkpoint": Kind(
        CheckpointStudy,
        {"studies.modular.load": TRAINING, **_DISSECT},
        "reporting.modular.report",
        "Inspected checkpoints",
    ),
    "table": Kind(
        TableStudy,
        {
            "studies.table.prepare": PREPARED,
            "studies.table.train": TRAINING,
            "studies.table.attribute": ATTRIBUTION,
        },
        "reporting.table.report",
        "Tables",
        "tables",
        Outcome("mean_score", "mean test score", ".3f", max),
        inputs=lambda settings: [Path(name) for name in [settings["splits"]["test_file"]] if name],
    ),
    "classifier": Kind(
        ClassifierStudy,
        {"studies.classifier.prepare": PREPARED, "studies.classifier.train": TRAINING},
        "reporting.classifier",
        "2-D classifiers",
        "classifiers",
        Outcome("score", "test accuracy", ".3f", max),
        choices={"network": "mlp"},  # whose units can be drawn as lines
    ),
}


def kind_of(study: Study) -> Kind:
    return KINDS[study.settings["kind"]]


def function_in(module: str, name: str) -> Callable[..., Any]:
    return getattr(import_module(f"..{module}", __package__), name)


def run_step(study: Study, step: str) -> Any:
    kind = kind_of(study)
    function, started = function_in(module := kind.modules[step], step), time.perf_counter()
    with releasing_memory():  # what one step held would otherwise add to the next one's peak
        result = function(study)
    if module in kind.steps:
        study.monitor.note_time(study.results / kind.steps[module], time.perf_counter() - started)
    return result


def compute(study: Study) -> None:
    """Every step but `present`. dvc.yaml chains the same ones."""
    for step in list(kind_of(study).modules)[:-1]:
        run_step(study, step)
