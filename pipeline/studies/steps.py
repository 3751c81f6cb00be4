"""Each kind of study from start to end, for commands and sweeps. dvc.yaml chains the same steps."""

import gc
from importlib import import_module

from .study import Study

# The step `name` is the function `name` in the module `name` of the package.
COMPUTING = {
    "modular": ("modular", ["train", "analyze", "hybridize"]),
    "checkpoint": ("modular", ["analyze", "hybridize"]),
    "table": ("table", ["prepare", "train", "attribute"]),
    "classifier": ("classifier", ["prepare", "train"]),
}


def compute(study: Study) -> None:
    _run(study, COMPUTING[study.kind][1])


def present(study: Study) -> None:
    _run(study, ["present", "record"])


def _run(study: Study, steps: list[str]) -> None:
    for step in steps:  # imported in turn, so that a bad file is refused before torch has loaded
        getattr(import_module(f".{COMPUTING[study.kind][0]}.{step}", __package__), step)(study)
        gc.collect()  # what one step held would otherwise add to the next one's peak
