"""How a table is read and split."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PositiveInt, StringConstraints

from ..base.settings import Settings, Task

Decimal = Literal["point", "comma"]
SplitMethod = Literal["auto", "random", "group", "time"]
DateOrder = Literal["dmy", "mdy", "ymd"]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Texts = Annotated[list[str], BeforeValidator(_as_list)]


class Reading(Settings):
    sheet: str | None
    header_row: PositiveInt | None
    drop: Texts
    missing: Texts
    task: Literal["auto"] | Task
    categories: Texts
    numbers: Texts
    decimal: Literal["auto"] | Decimal
    date_order: Literal["auto"] | DateOrder
    separator: Annotated[str, StringConstraints(pattern=r"^([\t -~]|tab)$")] | None
    encoding: str | None


# Leaves everything to what the cells show.
UNSPECIFIED = Reading.model_construct(
    missing=[], decimal="auto", date_order="auto", sheet=None, separator=None, encoding=None
)
