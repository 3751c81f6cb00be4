"""Of a sweep over models of an operation: which settings fit, memorize, grok or generalize at once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from ..modular.history import DELAY, GENERALIZING, GROKKED_ACCURACY, LEARNED_ACCURACY, REGIMES
from ..reporting.figures.phases import Cell, Diagram, phase_diagram
from ..reporting.figures.style import Gallery
from ..reporting.record import Record
from ..reporting.report import Picture
from ..reporting.words import listed, share
from .results import NEVER, SweepResults
from .sweep import Point, by_setting, label

MOST_DIAGRAMS, MOST_CELLS = 12, 400


def count_regimes(records: Sequence[Record]) -> str:
    counts = Counter(record.tags["regime"] for record in records)
    return ", ".join(f"{regime}: {counts[regime]}" for regime in REGIMES if counts[regime])


def last_test_accuracy(records: Sequence[Record]) -> float:
    return median(record.metrics["test_accuracy"] or 0 for record in records)


def regime_findings(records: Sequence[Record]) -> Iterator[str]:
    yield f"Trials by outcome: {count_regimes(records).replace(':', '')}."
    short = [x for x in records if x.tags["regime"] in GENERALIZING and x.metrics["grokked_at"] is None]
    if short:
        ends = sorted({share(of(x.metrics["test_accuracy"] or 0 for x in short)) for of in (min, max)})
        yield (
            f"{len(short)} passed {LEARNED_ACCURACY:.0%} on the test pairs, but not "
            f"{GROKKED_ACCURACY:.0%} within the epoch limit, and ended at {listed(ends, word='to')}."
        )


def phase_picture(results: SweepResults, gallery: Gallery) -> Iterator[Picture]:
    """The first two settings that vary in a grid are the axes, and any others make more diagrams."""
    diagrams = [x for grid in results.sweep.grids for x in _diagrams(results, grid)]
    if 0 < len(diagrams) <= MOST_DIAGRAMS and max(len(x.cells) for x in diagrams) <= MOST_CELLS:
        caption = (
            f"Each stripe is one seed. A run memorizes if it ends with over {LEARNED_ACCURACY:.0%} of its "
            "training pairs right, but not of its test pairs. It groks if those get there too, in over "
            f"{DELAY} times as many epochs. A cell gives the median epoch of passing {GROKKED_ACCURACY:.0%} "
            "on the test pairs, or else the median test accuracy at the end."
        )
        yield gallery.add("phases", phase_diagram(diagrams), caption)


def _diagrams(results: SweepResults, grid: Sequence[Point]) -> Iterator[Diagram]:
    if len(grid[0].setting) < 2:
        return
    across, up, *others = grid[0].setting
    cells: dict[str, dict[tuple[str, str], Cell]] = defaultdict(dict)
    for seeds in by_setting(grid):
        if records := results.records_of(seeds):
            values, epoch = seeds[0].values, median(results.values_of(seeds))
            text = f"{last_test_accuracy(records):.0%}" if epoch == NEVER else results.text(epoch)
            title = label(grid[0].fixed | {key: values[key] for key in others})
            cells[title][values[across], values[up]] = Cell([x.tags["regime"] for x in records], text)
    ticks = {key: list(dict.fromkeys(point.values[key] for point in grid)) for key in (across, up)}
    yield from (Diagram(title, ticks, own) for title, own in cells.items())
