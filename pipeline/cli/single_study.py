"""Run every step of one study on a user's file, and leave a report in a folder."""

import re
import shutil
import textwrap
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ..configuration.compose import compose
from ..configuration.keys import short_name
from ..configuration.overrides import parse_overrides
from ..configuration.schema import Kind
from ..errors import GlassnetError
from ..files import unchanged
from ..reporting.page import REPORT, write_story_page
from ..reporting.story import Story
from ..studies import steps
from ..studies.study import Study
from ..tracking.catalogue import remember
from ..tracking.publish import publish
from ..tracking.store import open_store
from .output_folder import replacing


def run_single_study(kind: Kind, options: dict[str, Any], overrides: list[str], out: Path | None) -> None:
    file, changes = Path(options["file"]), parse_overrides(overrides)
    for name in options.keys() & map(short_name, changes):
        raise GlassnetError(f"{name} is given twice, once as {name}=…; keep one")
    settings = compose(kind, options, changes)
    if not file.is_file():
        raise GlassnetError(f"no such file: {file}")
    out = out or Path("glassnet-" + re.sub(r"\W+", "-", file.stem).strip("-")[:60])

    with replacing(out) as draft:
        study = Study.in_folder(file.name, settings, draft)
        with unchanged(file) if kind == "checkpoint" else nullcontext():  # two of its steps read it
            steps.compute(study)
        steps.present(study)
        story = Story.load(study.story)
        write_story_page(draft / REPORT, story, study.figures)
        shutil.rmtree(study.results)  # it holds a copy of the user's table
    for finding in story.findings:
        print(textwrap.fill(finding, 100), end="\n\n")
    print(f"The report is {out / REPORT}", flush=True)
    remember(out)
    with open_store() as client:
        publish(client, out)
