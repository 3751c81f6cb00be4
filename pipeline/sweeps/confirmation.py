"""Each grid's best setting against the first grid's, on seeds that did not choose them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import median

from ..reporting.report import DataTable
from ..reporting.words import duration, listed
from .results import NEVER, SweepResults
from .sweep import Point, label


def compare_best(results: SweepResults) -> tuple[list[str], DataTable]:
    """The findings and the table."""
    sweep, outcome = results.sweep, results.outcome
    names = [label(grid[0].fixed) or f"grid {number}" for number, grid in enumerate(sweep.grids, start=1)]
    measures = {outcome.name: [*map(results.values_of, sweep.confirmations)]}
    if outcome.metric == "grokked_at":
        measures["seconds"] = [_seconds(results, points) for points in sweep.confirmations]
    rows = []
    for name, points, values, *timed in zip(names, sweep.confirmations, *measures.values(), strict=True):
        spread = [results.text(of(values)) if values else "–" for of in (median, min, max)]
        spread[-1] += f" ({values.count(NEVER)} of {len(values)})" * (NEVER in values)
        times = [duration(median(x) if x and median(x) != NEVER else None) for x in timed]
        rows.append([name, label(points[0].setting) if points else "none succeeded", *spread, *times])
    caption = (
        f"Each grid's best setting: its {outcome.name} on {len(sweep.confirm)} seeds that did not choose it."
    )
    header = ["grid", "best setting", "median", "lowest", "highest", *["median time"] * (len(measures) - 1)]
    findings = [x for unit, values in measures.items() for x in _against_first(results, names, unit, values)]
    chosen = zip(names, sweep.grids, sweep.confirmations, strict=True)
    if edges := [name for name, grid, points in chosen if points and _is_at_edge(points[0], grid)]:
        findings.append(
            f"The best setting lies at the edge of the grid, so a wider one may do better: {listed(edges)}."
        )
    return findings, DataTable("best", caption, header, rows)


def _seconds(results: SweepResults, points: Sequence[Point]) -> list[float]:
    paces = [point.trial.seconds_per_epoch for point in points if point.trial in results.records]
    return [x * pace for x, pace in zip(results.values_of(points), paces, strict=True) if pace]


def _against_first(
    results: SweepResults, names: list[str], unit: str, values: list[list[float]]
) -> Iterator[str]:
    """Seed by seed, as a seed fixes the split. A median alone is often ahead by luck."""
    count, (control, *others) = len(results.sweep.confirm), values
    if len(control) < count or not others:
        return
    wins = {
        name: sum(x != y and results.outcome.best([x, y]) == x for x, y in zip(own, control, strict=True))
        for name, own in zip(names[1:], others, strict=True)
        if len(own) == count
    }
    always = [name for name, won in wins.items() if won == count]
    mostly = [f"{name} ({won})" for name, won in wins.items() if count / 2 < won < count]
    verb = "beat" if len(always) > 1 else "beats"
    yield (
        f"In {unit}, {listed(always) if always else 'nothing'} {verb} the best of {names[0]} on all {count} "
        "new seeds." + f" Ahead on most of them: {listed(mostly)}." * bool(mostly)
    )


def _is_at_edge(point: Point, grid: Sequence[Point]) -> bool:
    for key, text in point.setting.items():
        with suppress(ValueError):  # a setting that is no number has no edge
            tried = [float(other.values[key]) for other in grid]
            if float(text) in (min(tried) or None, max(tried)):  # nothing lies below zero
                return True
    return False
