"""A sweep's outcome against its settings: a table of trials, a figure and a page."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import pandas as pd

from ..base.files import write_text
from ..modular.history import GROKKED_ACCURACY
from ..reporting.figures.outcomes import Panel, outcomes
from ..reporting.figures.style import Gallery
from ..reporting.record import Record
from ..reporting.report import PAGE, Block, DataTable, Report, Section, write_report_page
from ..reporting.words import listed
from ..studies.kinds import KINDS
from .sweep import TABLE, Point, Sweep
from .trial import Trial

NEVER = float("inf")


def summarize(sweep: Sweep) -> str:
    """Write the files, and return the table for the terminal."""
    records = {trial: Record.load(trial.folder) for trial in sweep.points if trial.is_done}
    write_text(sweep.folder / TABLE, _trial_table(sweep, records).to_csv(index=False, lineterminator="\n"))
    title, findings = f"Sweep of {sweep.title}", [f"{len(records)} of {len(sweep.points)} trials finished."]
    if sweep.shared:
        findings.append(f"Every trial has {listed(sweep.shared)}.")
    if not records:
        write_report_page(sweep.folder / PAGE, Report(title, findings, []), sweep.folder)
        return "No trial finished."
    compared = KINDS[sweep.kind].outcome
    assert compared is not None  # every kind that params.yaml can list has one
    outcome = compared.name.replace("score", next(iter(records.values())).tags.get("score", "score"))
    values = {
        trial: NEVER if (x := record.metrics[compared.metric]) is None else x
        for trial, record in records.items()
    }

    def text(value: float) -> str:
        return "never" if value == NEVER else format(value, compared.style)

    panels = [panel for grid in sweep.grids if (panel := _panel(grid, values)).lines]
    groups = {
        " ".join(filter(None, [panel.setting and f"{panel.setting}={x}", line])) or sweep.name: seeds
        for panel in panels
        for line, by_x in panel.lines.items()
        for x, seeds in by_x.items()
    }
    rows = [[label, str(len(x)), *map(text, (median(x), min(x), max(x)))] for label, x in groups.items()]
    table = DataTable(
        f"The {outcome}, over the seeds of each setting.",
        ["settings", "seeds", "median", "lowest", "highest"],
        rows,
    )
    best = text(compared.best(map(median, groups.values())))
    if len(groups) > 1 and best != "never":
        winners = [label for label, seeds in groups.items() if text(median(seeds)) == best]
        findings.append(f"The best median is {best}, with {listed(winners, most=3)}.")
    if never := sum(value == NEVER for value in values.values()):
        findings.append(
            f"{never} never passed {GROKKED_ACCURACY:.0%} on the test pairs within their epoch limit."
        )

    gallery, caption = Gallery(sweep.folder / "figures"), "Each mark is one seed, and lines join the medians."
    blocks: list[Block] = [gallery.add("outcome", outcomes(panels, outcome), caption), table]
    report = Report(title, findings, [Section("", blocks)])
    write_report_page(sweep.folder / PAGE, report, gallery.folder)
    return "\n".join(
        [table.caption, pd.DataFrame(rows, columns=table.header).to_string(index=False), *findings]
    )


def _trial_table(sweep: Sweep, records: dict[Trial, Record]) -> pd.DataFrame:
    """It goes to MLflow, so it leaves out the causes of failures, which may quote a table."""
    settings = pd.DataFrame([point.values for point in sweep.points.values()])
    results = [
        {"status": "finished", **records[x].metrics} if x in records else {"status": "failed"}
        for x in sweep.points
    ]
    folders = pd.Series([f"trials/{trial.key}" for trial in sweep.points], name="folder")
    return pd.concat([settings, pd.DataFrame(results), folders], axis=1)


def _panel(grid: Sequence[Point], values: dict[Trial, float]) -> Panel:
    """The first setting that varies runs along the axis, and the others make the lines."""
    along, *others = [key for key in grid[0].values if key != "seed"] or [""]
    lines: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for point in grid:
        if point.trial in values:
            line = " ".join(f"{key}={point.values[key]}" for key in others)
            lines[line][point.values.get(along, "")].append(values[point.trial])
    return Panel(along, list(dict.fromkeys(point.values.get(along, "") for point in grid)), lines)
