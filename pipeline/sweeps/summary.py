"""A sweep's outcome against its settings: a table of trials, figures and a page."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import pandas as pd

from ..base.files import write_text
from ..reporting.figures.outcomes import Panel, outcomes
from ..reporting.figures.style import Gallery
from ..reporting.pages.layout import write_page
from ..reporting.report import Block, DataTable, Download, Finding, Picture, Report, Section
from ..reporting.words import listed, share
from ..studies.study import PAGE
from .confirmation import compare_best
from .power import power_claims
from .regimes import count_regimes, last_test_accuracy, phase_picture, regime_findings
from .results import NEVER, SweepResults
from .sweep import TABLE, Point, Sweep, by_setting, label

MOST_ROWS_PRINTED = 40


def summarize(sweep: Sweep) -> str:
    """Write the files, and return the text for the terminal."""
    results, page = SweepResults(sweep), sweep.folder / PAGE
    records = list(results.records.values())
    gallery = Gallery(sweep.folder / "figures", page, sweep.figure_format)
    write_text(sweep.folder / TABLE, _trial_table(results).to_csv(index=False, lineterminator="\n"))
    downloads = [Download(TABLE, "Each trial's settings and metrics, and the folder with its own report.")]
    shared = f" Every trial has {listed(sweep.shared)}." if sweep.shared else ""
    title = f"Sweep of {sweep.title}"
    count = Finding(f"{len(records)} of {len(sweep.points)} trials finished.{shared}", ["settings"])
    if not records:
        write_page(page, Report(title, [count], "", [], [], downloads=downloads))
        return "No trial finished."

    outcome = results.outcome.name.replace("score", records[0].tags.get("score", "score"))
    table, best = _by_setting(results, outcome)
    answer, findings = [Finding(text, ["outcome"]) for text in best], [count]
    blocks: list[Block] = []
    if sweep.confirm:
        compared, table_of_best = compare_best(results)
        answer = [Finding(text, [table_of_best.name]) for text in compared]
        blocks.append(table_of_best)
    if "regime" in records[0].tags:
        findings += [Finding(text, ["phases", "settings"]) for text in regime_findings(records)]
        blocks += phase_picture(results, gallery)
    if panels := [panel for grid in sweep.grids if (panel := _panel(results, grid)).lines]:
        caption = (
            "Each mark is one seed, and lines join the medians."
            + " Numbers count the seeds that never got there."
            * (NEVER in results.values_of(sweep.points.values()))
        )
        blocks += [gallery.add("outcome", outcomes(panels, outcome), caption), table]
    claims = [*power_claims(records)] if sweep.claims else []
    if claims:
        answer = [
            Finding(
                f"{'Holds' if x.holds else 'Undecided' if x.is_open else 'Does not hold'}: {x.claim} "
                f"({x.measured})."
            )
            for x in claims
        ]
    answer, findings = (answer, findings) if answer else (findings, [])
    lead = next((x.name for x in blocks if isinstance(x, DataTable | Picture)), "")
    write_page(
        page, Report(title, answer, lead, findings, [Section("", blocks)], claims, downloads=downloads)
    )

    tables = [x for x in reversed(blocks) if isinstance(x, DataTable) and len(x.rows) <= MOST_ROWS_PRINTED]
    lines = [f"{x.caption}\n{pd.DataFrame(x.rows, columns=x.header).to_string(index=False)}" for x in tables]
    return "\n".join([*lines, *(x.text for x in findings + answer)])


def _by_setting(results: SweepResults, outcome: str) -> tuple[DataTable, list[str]]:
    """The table, and a sentence that names its best rows if there are such."""
    rows, medians, header = [], {}, ["settings", "seeds", "median", "lowest", "highest"]
    for seeds in (seeds for grid in results.sweep.grids for seeds in by_setting(grid)):
        if values := results.values_of(seeds):
            name, records = (
                label(seeds[0].fixed | seeds[0].setting) or results.sweep.name,
                results.records_of(seeds),
            )
            medians[name] = median(values)
            rows.append([name, str(len(values)), *(results.text(of(values)) for of in (median, min, max))])
            if "regime" in records[0].tags:
                rows[-1] += [count_regimes(records), share(last_test_accuracy(records))]
                header[5:] = ["outcome", "last test accuracy"]
    table = DataTable("settings", f"The {outcome}, over the seeds of each setting.", header, rows)
    if len(medians) < 2 or (best := results.text(results.outcome.best(medians.values()))) == "never":
        return table, []
    winners = [name for name, value in medians.items() if results.text(value) == best]
    return table, [f"The best median of the {outcome} is {best}, with {listed(winners, most=3)}."]


def _trial_table(results: SweepResults) -> pd.DataFrame:
    """It goes to MLflow, so it leaves out the causes of failures, which may quote a table."""
    points, rows = results.sweep.points, []
    for trial in points:
        row: dict[str, object] = {"status": "failed"}
        if record := results.records.get(trial):
            row = {"status": "finished", **record.metrics}
            if "regime" in record.tags:
                row |= {"regime": record.tags["regime"], "seconds_per_epoch": trial.seconds_per_epoch}
        rows.append(row)
    settings = pd.DataFrame([point.fixed | point.values for point in points.values()])
    folders = pd.Series([f"trials/{trial.key}" for trial in points], name="folder")
    return pd.concat([settings, pd.DataFrame(rows), folders], axis=1)


def _panel(results: SweepResults, grid: Sequence[Point]) -> Panel:
    """The first setting that varies runs along the axis, and the others make the lines."""
    along, *others = grid[0].setting or [""]
    lines: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for seeds in by_setting(grid):
        if values := results.values_of(seeds):
            own = seeds[0].values
            lines[label({key: own[key] for key in others})][own.get(along, "")] = values
    ticks = list(dict.fromkeys(point.values.get(along, "") for point in grid))
    return Panel(along, ticks, lines, label(grid[0].fixed))
