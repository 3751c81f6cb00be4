"""Power et al.'s claims about how much data each operation needs, from a sweep over the training fraction."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from ..modular.history import GENERALIZING, LEARNED_ACCURACY
from ..reporting.record import Record
from ..reporting.report import Claim

SOURCE, EVIDENCE = "Power et al. 2022", ["phases", "settings"]
HARDEST = "a**3+a*b**2+b"
SYMMETRIC_AND_NOT = [("add", "subtract"), ("multiply", "divide"), ("a**2+b**2", "a**2-b**2")]
ABOUT = 0.15  # of all pairs


@dataclass(frozen=True)
class Need:
    """The training fraction from which most seeds generalize lies above `fails`, and at or below `works`."""

    fails: float
    works: float  # infinite if none did

    def __str__(self) -> str:
        return f"over {self.fails:.0%}" if self.works > 1 else f"{self.works:.0%}"


def needs_of(records: Iterable[Record]) -> dict[tuple[str, bool], Need]:
    """By the operation, and whether there was weight decay."""
    passed: dict[tuple[str, bool], dict[float, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        task, decay = record.parameters["task"], record.parameters["training"]["weight_decay"]
        passed[task["operation"], decay > 0][task["train_fraction"]].append(
            record.tags["regime"] in GENERALIZING
        )
    needs = {}
    for case, by_fraction in passed.items():
        works = min((x for x, seeds in by_fraction.items() if fmean(seeds) > 0.5), default=float("inf"))
        needs[case] = Need(max((x for x in by_fraction if x < works), default=0), works)
    return needs


def power_claims(records: Iterable[Record]) -> Iterator[Claim]:
    """Those whose operations the sweep has. One that its fractions are too coarse for is left open."""
    needs = needs_of(records)
    decayed = {operation: need for (operation, has_decay), need in needs.items() if has_decay}
    bar = f"the least fraction at which most seeds pass {LEARNED_ACCURACY:.0%} on the test pairs"
    if both := {name: (decayed[name], needs[name, False]) for name in decayed if (name, False) in needs}:
        yield Claim(
            "Weight decay more than halves the data needed",
            SOURCE,
            f"in words, on S5 [{bar} is at most half of one that fails without decay]",
            "; ".join(f"{name}: {own} with, {without} without" for name, (own, without) in both.items()),
            all(own.works <= without.fails / 2 for own, without in both.values()),
            EVIDENCE,
            is_open=all(own.fails < without.works / 2 for own, without in both.values()),
        )
    if pairs := [(x, y) for x, y in SYMMETRIC_AND_NOT if x in decayed and y in decayed]:
        yield Claim(
            "Symmetric operations need less data",
            SOURCE,
            f"in words [{bar} is lower, in every pair]",
            "; ".join(f"{x}: {decayed[x]}, {y}: {decayed[y]}" for x, y in pairs),
            all(decayed[x].works <= decayed[y].fails for x, y in pairs),
            EVIDENCE,
            is_open=all(decayed[x].fails < decayed[y].works for x, y in pairs),
        )
    if {"subtract", "divide"} <= decayed.keys():
        yield Claim(
            "a − b needs about as much data as a / b",
            SOURCE,
            f"in words [both generalize, within {ABOUT * 100:.0f} points of each other]",
            f"subtract: {decayed['subtract']}, divide: {decayed['divide']}",
            round(abs(decayed["subtract"].works - decayed["divide"].works), 6) <= ABOUT,
            EVIDENCE,
            is_open=min(decayed["subtract"].works, decayed["divide"].works) > 1,
        )
    if HARDEST in decayed:
        need = decayed[HARDEST]
        measured = f"not at any fraction up to {need.fails:.0%}" if need.works > 1 else f"it does at {need}"
        yield Claim(
            "a³ + ab² + b never generalizes",
            SOURCE,
            "at no fraction up to 95%",
            measured,
            need.works > 1,
            EVIDENCE,
        )
