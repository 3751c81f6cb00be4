"""A file's decimal mark and date order, for the columns whose own cells could be read either way."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base.errors import GlassnetError
from .cells import Cells, matches
from .dates import fitting_orders, parse_dates
from .formats import ColumnFormat, spellings
from .names import option
from .numerals import parse_numbers, proven_decimal, shared_unit
from .settings import UNSPECIFIED, DateOrder, Decimal, Reading

DAY_AND_MONTH_FIRST = r"^\d\d?[-/.] ?\d\d?[-/.] ?\d\d"


@dataclass
class Conventions:
    """A column's own cells decide first, then the user's option, then the file's other columns."""

    columns: list[Cells]
    separator: str | None = None
    reading: Reading = UNSPECIFIED

    def decimal(self, name: str, cells: Cells) -> Decimal:
        if proven := proven_decimal(cells):
            return proven
        if self.reading.decimal != "auto":
            return self.reading.decimal
        unit = shared_unit(cells.sample())
        doubtful = matches(cells.text, "[.,]") & ~cells.stored_as_number
        if doubtful.any():
            doubtful &= np.isfinite(parse_numbers(cells, "point", unit))
        if not doubtful.any():
            return "comma" if self._proven_decimals == {"comma"} else "point"
        if len(self._proven_decimals) == 1:
            return next(iter(self._proven_decimals))
        if self.separator == "," and not self._proven_decimals and "," not in cells.first(doubtful):
            return "point"
        raise GlassnetError(
            f'{cells.quote(doubtful)} of column "{name}" could have a decimal mark or a thousands mark; '
            "give decimal=point or decimal=comma"
        )

    def date_order(self, name: str, cells: Cells) -> DateOrder:
        orders = fitting_orders(cells)
        if self.reading.date_order != "auto":
            given, found = (parse_dates(cells, order) for order in (self.reading.date_order, orders[0]))
            if np.isfinite(given).sum() >= np.isfinite(found).sum():
                return self.reading.date_order
        if len(orders) == 1:
            return orders[0]
        if len(agreed := self._proven_orders.intersection(orders)) == 1:
            return agreed.pop()
        first, second = (parse_dates(cells, order) for order in orders[:2])
        raise GlassnetError(
            f'{cells.quote(np.isfinite(first) & (first != second))} of column "{name}" could be more than '
            "one date; give "
            + " or ".join(f"date_order={order}" for order in orders)
            + f", or {option('categories', name)} if these are not dates"
        )

    def adapt(self, format: ColumnFormat, cells: Cells) -> ColumnFormat:
        """A saved format, for new cells that may have been saved in another way."""
        missing = spellings([*format.missing, *self.reading.missing])
        format, cells = replace(format, missing=missing), cells.without(missing)
        if format.kind == "number" and not cells.stored_as_number.all():
            shown = self._proven_decimals if self.reading.decimal == "auto" else {self.reading.decimal}
            agreed = next(iter(shown)) if len(shown) == 1 else format.decimal
            return replace(format, decimal=proven_decimal(cells) or agreed)
        if format.kind == "date":
            orders = fitting_orders(cells)
            order = format.date_order if self.reading.date_order == "auto" else self.reading.date_order
            return replace(format, date_order=order if order in orders else orders[0])
        return format

    @cached_property
    def _proven_decimals(self) -> set[Decimal]:
        samples = (column.sample() for column in self.columns)
        return {mark for cells in samples if (mark := proven_decimal(cells))}

    @cached_property
    def _proven_orders(self) -> set[DateOrder]:
        proven = set()
        for cells in self.columns:
            if matches(cells.sample().text, DAY_AND_MONTH_FIRST).any():
                orders = fitting_orders(cells)
                mostly_dates = np.isfinite(parse_dates(cells, orders[0])).sum() > 0.9 * cells.filled.sum()
                if len(orders) == 1 and mostly_dates:
                    proven.add(orders[0])
        return proven
