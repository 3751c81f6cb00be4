"""Every setting of each kind of study."""

from typing import Literal

from ..attribution.settings import Shapley
from ..circuits.settings import Analysis, Hybrids
from ..modular.settings import Recipe
from ..networks.settings import Network
from ..studies.classifier.settings import Points
from ..studies.table.settings import Splits
from ..tables.settings import Reading
from ..validation import Device, Seed, Settings

Kind = Literal["modular", "checkpoint", "table", "classifier"]


class ModularStudy(Recipe):
    analysis: Analysis
    hybrids: Hybrids


class CheckpointStudy(Settings):
    file: str
    analysis: Analysis
    hybrids: Hybrids


class TableStudy(Settings):
    file: str
    target: str
    reading: Reading
    splits: Splits
    network: Network
    attribution: Shapley
    log_rows: bool
    seed: Seed
    device: Device


class ClassifierStudy(Settings):
    points: Points
    network: Network
    seed: Seed
    device: Device


SCHEMAS: dict[Kind, type[Settings]] = {
    "modular": ModularStudy,
    "checkpoint": CheckpointStudy,
    "table": TableStudy,
    "classifier": ClassifierStudy,
}
