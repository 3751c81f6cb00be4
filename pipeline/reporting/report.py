"""What a report says about one study. `pages` shows it.

Figures, tables and listings have names, by which findings and claims point to their evidence. Paths start at
the page's own folder.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from ..base.files import read_json, write_json

REPORT_FILE = "report.json"
FLATS_REPORT, FLATS_FIGURES = Path("data/reports/flats"), Path("reports/figures/flats")


@dataclass(frozen=True)
class Finding:
    text: str
    evidence: list[str] = field(default_factory=list)  # those that the report lacks are passed over


@dataclass(frozen=True)
class Picture:
    name: str
    title: str  # as drawn in it
    caption: str
    files: list[str]  # the PNG, and then any other format


@dataclass(frozen=True)
class DataTable:
    name: str
    caption: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Listing:
    name: str
    caption: str
    code: str


@dataclass(frozen=True)
class Equation:
    formula: str


@dataclass(frozen=True)
class WaveDemo:
    """The formula of a cyclic group, for the reader to try."""

    name: str
    caption: str
    waves: dict[str, Any]  # as demo.js takes them


@dataclass(frozen=True)
class Download:
    path: str
    description: str


Block = str | Finding | Picture | DataTable | Listing | Equation | WaveDemo | Download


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
    evidence: list[str] = field(default_factory=list)
    is_open: bool = False  # it was not shown to hold, but neither was it shown not to

    def __post_init__(self) -> None:
        self.holds = bool(self.holds)  # comparisons of numpy numbers give numpy's own kind


@dataclass(frozen=True)
class Report:
    title: str
    answer: list[Finding]  # a few plain sentences, with which the page opens
    lead: str  # the figure that shows them, which moves up from its section
    findings: list[Finding]
    sections: list[Section]
    claims: list[Claim] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # the preset and the settings that the user chose
    downloads: list[Download] = field(default_factory=list)
    name: str = ""  # of its study, on a page that has several

    @property
    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    @property
    def in_brief(self) -> Finding:
        return Finding(
            " ".join(x.text for x in self.answer), [name for x in self.answer for name in x.evidence]
        )

    def within_page(self, study: str) -> Self:
        """With names that differ from those of the other studies' reports."""

        def own(item: Any) -> Any:
            if isinstance(item, Finding | Claim):
                return replace(item, evidence=[f"{study}/{name}" for name in item.evidence])
            return replace(item, name=f"{study}/{item.name}") if hasattr(item, "name") else item

        texts: dict[str, Any] = {x: [*map(own, getattr(self, x))] for x in ("answer", "findings", "claims")}
        sections = [Section(section.title, [*map(own, section.blocks)]) for section in self.sections]
        return replace(self, name=study, lead=f"{study}/{self.lead}", sections=sections, **texts)

    def save(self, folder: Path) -> None:
        write_json(folder / REPORT_FILE, self)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return TypeAdapter(cls).validate_python(read_json(folder / REPORT_FILE))


def link_to(file: Path, page: Path) -> str:
    return Path(os.path.relpath(file, page.parent)).as_posix()
