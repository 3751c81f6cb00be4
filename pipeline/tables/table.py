"""A table that has been read: typed features, the target, and an account of what was done."""

from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
import pandas as pd

from .. import storage
from ..files import whole_file
from ..validation import Task
from .formats import ColumnFormat

FEATURES_FILE = "features.parquet"
FACTS_FILE = "facts.safetensors"


class Doubt(str):
    """A remark on a column that may have been read otherwise than its owner meant."""


@dataclass(frozen=True)
class ColumnNote:
    """What was done with one column of the file. `used` says whether it is a feature."""

    name: str
    kind: str  # number, category, date, time; target, identifier, text, constant, empty, unnamed, dropped
    used: bool
    note: str
    doubts: list[str] = field(default_factory=list)  # the parts of the note that the user should check

    @classmethod
    def of(cls, name: str, kind: str, used: bool, remarks: list[str]) -> "ColumnNote":
        text, doubts = "; ".join(remarks), [str(remark) for remark in remarks if isinstance(remark, Doubt)]
        return cls(name, kind, used, f"{text[0].upper()}{text[1:]}.", doubts)


@dataclass(frozen=True, eq=False)
class _Facts:
    target_name: str
    task: Task
    targets: np.ndarray  # floats, or places in `classes`
    classes: list[str]
    source_rows: np.ndarray  # each row's number in the file, from 1
    formats: list[ColumnFormat]  # one for each feature
    columns: list[ColumnNote]
    left_out: dict[str, int]  # rows, by reason
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Table(_Facts):
    features: pd.DataFrame  # floats (times of day in hours), datetimes and categoricals

    def save(self, folder: Path) -> None:
        facts = {fact.name: getattr(self, fact.name) for fact in fields(_Facts)}
        storage.save(folder / FACTS_FILE, facts)
        with whole_file(folder / FEATURES_FILE) as draft:
            self.features.to_parquet(draft, index=False, compression=None, use_dictionary=False)

    @classmethod
    def load(cls, folder: Path) -> "Table":
        facts = storage.load(folder / FACTS_FILE, _Facts)
        features = pd.read_parquet(folder / FEATURES_FILE)
        for format in facts.formats:
            if format.kind == "category":  # Parquet keeps the values, but not the categories' order
                features[format.name] = features[format.name].cat.set_categories(format.categories)
        return cls(features=features, **vars(facts))
