"""glassnet explain and glassnet inspect: run every step of one study on a user's file, into a folder."""

import re
import shutil
import textwrap
from pathlib import Path
from typing import Any

from ..base.errors import GlassnetError
from ..configuration.compose import compose
from ..configuration.keys import parse_overrides, short_name
from ..reporting.output_folder import replacing, run_into_folder
from ..studies.study import PAGE, Study
from ..tracking.monitor import LiveMonitor
from ..tracking.publish import publish, remember
from ..tracking.store import open_store


def run(kind: str, out: Path | None, overrides: list[str], **given: Any) -> None:
    options = {name: value for name, value in given.items() if value is not None}
    file, changes = Path(options["file"]), parse_overrides(overrides)
    for name in options.keys() & map(short_name, changes):
        raise GlassnetError(f"{name} is given twice, once as {name}=…; keep one")
    settings = compose(kind, options, changes)
    if not file.is_file():
        raise GlassnetError(f"no such file: {file}")
    out = out or Path("glassnet-" + re.sub(r"\W+", "-", file.stem).strip("-")[:60])

    with replacing(out) as draft:
        study = Study.in_folder(file.name, settings, draft, monitor=LiveMonitor())
        report = run_into_folder(study)
        shutil.rmtree(study.results)  # it holds a copy of the user's table
    for finding in report.findings:
        print(textwrap.fill(finding.text, 100), end="\n\n")
    print(f"The report is {out / PAGE}", flush=True)
    remember(out)
    with open_store() as client:
        publish(client, out)
