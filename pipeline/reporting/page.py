"""Stories as one HTML page that needs no other file and runs no script."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from ..files import write_text
from .story import Claim, DataTable, Story

REPORT = "report.html"


@dataclass(frozen=True)
class Chapter:
    story: Story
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


def write_story_page(path: Path, story: Story, figures: Path) -> None:
    write_page(path, story.title, [Chapter(story, figures)], findings=story.findings, claims=story.claims)
