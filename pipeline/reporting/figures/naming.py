"""What figures and sentences call a model's representations and elements: a cyclic group has frequencies."""

from dataclasses import dataclass
from functools import cached_property

from matplotlib.axes import Axes
from matplotlib.axis import Axis

from ...circuits.results import Dissection

MOST_TICKS = 12


@dataclass(frozen=True)
class Naming:
    dissection: Dissection

    @property
    def one(self) -> str:
        return "frequency" if self.dissection.has_waves else "representation"

    @property
    def many(self) -> str:
        return "frequencies" if self.dissection.has_waves else "representations"

    @cached_property
    def tokens(self) -> list[str]:
        operation = self.dissection.subject.operation
        return operation.elements or [*map(str, range(operation.order))]

    def mark(self, k: int) -> str:
        group = self.dissection.group
        return str(k) if group is None or group.is_cyclic else group.representations[k - 1]

    def label(self, k: int) -> str:
        return f"k = {k}" if self.dissection.has_waves else self.mark(k)

    def element(self, side: str) -> str:
        group = self.dissection.group
        return side if group is None or side in group.in_order else f"{side}, in the group's order"

    def mark_axis(self, axes: Axes, which: str) -> None:
        """For an axis that runs over the representations' numbers."""
        axis: Axis = getattr(axes, f"{which}axis")
        group = self.dissection.group
        if group is None or group.is_cyclic:
            axis.set_label_text("frequency k")
        else:
            ticks = range(1, len(group.representations) + 1, -(-len(group.representations) // MOST_TICKS))
            axis.set_ticks(ticks, [self.mark(k) for k in ticks])
            axis.set_label_text("representation")
