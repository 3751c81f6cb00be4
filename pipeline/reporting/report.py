"""What a report says about one study, and the HTML page that shows it and escapes all its text."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import jinja2
from pydantic import TypeAdapter

from ..base.files import read_json, write_json, write_text

REPORT_FILE, PAGE = "report.json", "report.html"
FLATS_REPORT, FLATS_FIGURES = Path("data/reports/flats"), Path("reports/figures/flats")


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
class Report:
    title: str
    findings: list[str]
    sections: list[Section]
    claims: list[Claim] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # the preset and the settings that the user chose

    def save(self, folder: Path) -> None:
        write_json(folder / REPORT_FILE, self)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return TypeAdapter(cls).validate_python(read_json(folder / REPORT_FILE))


@dataclass(frozen=True)
class Chapter:
    report: Report
    figures: Path
    folded: bool = False  # only its findings show until the reader opens it

    def image(self, file: str) -> str:
        return "data:image/png;base64," + base64.b64encode((self.figures / file).read_bytes()).decode()


def write_page(
    path: Path,
    title: str,
    chapters: Sequence[Chapter],
    *,
    findings: Sequence[str],
    claims: Sequence[Claim],
    introduction: str = "",
    tables: Sequence[DataTable] = (),
) -> None:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    content = {"chapters": chapters, "findings": findings, "claims": claims, "tables": tables}
    write_text(path, template.render(title=title, introduction=introduction, **content))


def write_report_page(path: Path, report: Report, figures: Path) -> None:
    write_page(path, report.title, [Chapter(report, figures)], findings=report.findings, claims=report.claims)
