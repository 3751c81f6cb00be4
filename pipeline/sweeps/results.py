"""What a sweep's finished trials came to."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

from ..reporting.record import Record
from ..studies.kinds import KINDS
from .sweep import Point, Sweep, by_setting

NEVER = float("inf")


class SweepResults:
    def __init__(self, sweep: Sweep) -> None:
        outcome = KINDS[sweep.kind].outcome
        assert outcome is not None  # every kind that params.yaml can list has one
        self.sweep, self.outcome = sweep, outcome
        self.records = {trial: Record.load(trial.folder) for trial in sweep.points if trial.is_done}

    def records_of(self, points: Iterable[Point]) -> list[Record]:
        return [self.records[point.trial] for point in points if point.trial in self.records]

    def values_of(self, points: Iterable[Point]) -> list[float]:
        values = (record.metrics[self.outcome.metric] for record in self.records_of(points))
        return [NEVER if value is None else value for value in values]

    def text(self, value: float) -> str:
        return "never" if value == NEVER else format(value, self.outcome.style)

    def with_confirmations(self) -> Sweep:
        """Each grid's best setting, on seeds that had no say in its choice.

        It goes by the mean, so that one seed which fails or never groks rules a setting out.
        """
        confirmations: list[list[Point]] = []
        for grid in self.sweep.grids:
            whole = [seeds for seeds in by_setting(grid) if len(self.values_of(seeds)) == len(seeds)]
            means = [fmean(self.values_of(seeds)) for seeds in whole]
            if not means or (best := self.outcome.best(means)) == NEVER:
                confirmations.append([])
                continue
            point = whole[means.index(best)][0]
            confirmations.append(
                [
                    Point(point.setting | {"seed": str(seed)}, point.trial.with_seed(seed), point.fixed)
                    for seed in self.sweep.confirm
                ]
            )
        return replace(self.sweep, confirmations=confirmations)
