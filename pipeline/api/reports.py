"""A command's output, made from Python and kept in memory."""

import html
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib as mpl

from ..base.files import files_under, read_json, whole_file
from ..reporting.output_folder import replacing, run_into_folder
from ..reporting.record import SUMMARY
from ..studies.study import PAGE, Study

_DRAWING = threading.RLock()  # matplotlib's settings belong to the whole process


@dataclass(frozen=True)
class Reported:
    findings: list[str]
    summary: dict[str, Any] = field(repr=False)  # as in summary.json
    files: dict[Path, bytes] = field(repr=False)

    def save(self, folder: str | Path) -> None:
        """Write what the command's `--out` does."""
        with replacing(Path(folder)) as draft:
            for name, content in self.files.items():
                with whole_file(draft / name) as file:
                    file.write_bytes(content)

    def _repr_html_(self) -> str:
        # Without a base of its own, a link to a figure would load the notebook into the frame.
        page = self.files[Path(PAGE)].decode().replace("<head>", '<head><base href="about:srcdoc">', 1)
        page = page.replace(
            "</style>",
            "a:not([href^='#']) { color: inherit; pointer-events: none; text-decoration: none }</style>",
            1,
        )
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 40rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(page)}"></iframe>'


@contextmanager
def own_style() -> Iterator[None]:
    """Around drawing, so that the caller's figures keep their look."""
    with _DRAWING, mpl.rc_context():
        yield


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def run_and_collect(study: Study) -> tuple[list[str], dict[str, Any], dict[Path, bytes]]:
    """The fields of `Reported`."""
    with own_style():
        report = run_into_folder(study)
    files = (x for x in files_under(study.report) if study.results not in x.parents)
    contents = {x.relative_to(study.report): x.read_bytes() for x in files}
    return [x.text for x in report.findings], read_json(study.report / SUMMARY), contents
