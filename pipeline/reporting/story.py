"""What a report says about one study. All text is plain: the page escapes it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from ..files import read_json, write_json

FILE = "story.json"


@dataclass(frozen=True)
class Picture:
    file: str  # in the study's figures folder
    caption: str


@dataclass(frozen=True)
class DataTable:
    caption: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Listing:
    caption: str
    code: str


Block = str | Picture | DataTable | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


@dataclass
class Claim:
    claim: str
    source: str
    published: str
    measured: str
    holds: bool

    def __post_init__(self) -> None:
        self.holds = bool(self.holds)  # comparisons of numpy numbers give numpy's own kind


@dataclass(frozen=True)
class Story:
    title: str
    findings: list[str]
    sections: list[Section]
    claims: list[Claim] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # the preset and the settings that the user chose

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, self)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return TypeAdapter(cls).validate_python(read_json(folder / FILE))
