"""Tables of a model's scores."""

from ...circuits.results import Score
from ..report import DataTable
from ..words import loss, share


def loss_columns(score: Score) -> dict[str, str]:
    sides = (
        {"Loss": score.loss}
        if score.test_loss is None
        else {"Train loss": score.train_loss, "Test loss": score.test_loss}
    )
    return {name: loss(value) for name, value in sides.items()} | {"Right": share(score.accuracy)}


def table_of(name: str, caption: str, corner: str, rows: dict[str, dict[str, str]]) -> DataTable:
    """The last row names the columns."""
    header = list(list(rows.values())[-1])
    return DataTable(
        name,
        caption,
        [corner, *header],
        [[first, *(cells.get(x, "–") for x in header)] for first, cells in rows.items()],
    )
