"""Lay reports out as one page: number their figures and tables, and link each finding to its evidence."""

import base64
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from ..report import Block, DataTable, Listing, Picture, Report, Section, WaveDemo
from .templates import write_html

NUMBERED = {Picture: "Figure", WaveDemo: "Figure", DataTable: "Table", Listing: "Listing"}
PHONE_CHARACTERS = 40  # a table with wider lines becomes a list of cards there


@dataclass(frozen=True)
class Chapter:
    report: Report  # without its lead, or empty sections
    lead: Block | None

    @classmethod
    def of(cls, report: Report, front: Report | None = None) -> Chapter:
        """What the front of the page has taken from it is not shown twice."""
        lead = next((x for x in report.blocks if getattr(x, "name", None) == report.lead), None)
        own = (x for x in report.sections if not (front and x in front.sections))
        rest = (Section(x.title, [block for block in x.blocks if block is not lead]) for x in own)
        shown = None if front and front.lead == report.lead else lead
        return cls(replace(report, sections=[section for section in rest if section.blocks]), shown)

    def anchor(self, title: str) -> str:
        return "/".join(
            filter(None, [self.report.name, "on-" + re.sub(r"\W+", "-", title.lower()).strip("-")])
        )


class Page:
    def __init__(self, folder: Path, front: Report, others: Sequence[Report]) -> None:
        self.folder, counts = folder, Counter[str]()
        self.chapters = [Chapter.of(front), *(Chapter.of(report, front) for report in others)]
        self.labels: dict[str, str] = {}
        for block in (x for chapter in self.chapters for x in (chapter.lead, *chapter.report.blocks)):
            if isinstance(block, Picture | WaveDemo | DataTable | Listing):
                counts[kind := NUMBERED[type(block)]] += 1
                self.labels[block.name] = f"{kind} {counts[kind]}"

    def links(self, evidence: Sequence[str], *, by_study: bool = False) -> Iterator[tuple[str, str]]:
        """Each anchor and its text. A study that lacks all that is asked for is linked as a whole."""
        for study in dict.fromkeys(name.rpartition("/")[0] for name in evidence):
            own = [name for name in evidence if name.rpartition("/")[0] == study and name in self.labels]
            yield from ((name, self.labels[name] + f" ({study})" * bool(by_study and study)) for name in own)
            if study and not own:
                yield f"{study}/", study

    def embedded(self, picture: Picture) -> tuple[str, int, int]:
        """The address, width and height. 256 colours take a third of the room; the file keeps them all."""
        with Image.open(self.folder / picture.files[0]) as image:
            image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(small := io.BytesIO(), "png")
            return "data:image/png;base64," + base64.b64encode(small.getvalue()).decode(), *image.size

    @staticmethod
    def is_wide(table: DataTable) -> bool:
        """A heading and a long text may wrap between words."""
        columns = zip(table.header, *table.rows, strict=True)
        widths = (
            max(*map(len, ["", *name.split()]), min(max(map(len, ["", *cells])), 20))
            for name, *cells in columns
        )
        return sum(width + 2 for width in widths) > PHONE_CHARACTERS


def write_page(path: Path, report: Report, *chapters: Report) -> None:
    page = Page(path.parent, report, chapters)
    has_demo = any(isinstance(block, WaveDemo) for each in (report, *chapters) for block in each.blocks)
    write_html(path, "report.html", "demo.js" if has_demo else None, title=report.title, page=page)
