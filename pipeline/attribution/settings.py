"""How a study explains its model."""

from typing import Any, Literal

from pydantic import PositiveFloat, PositiveInt

from ..base.settings import Settings

Method = Literal["auto", "exact", "sampled"]


class Shapley(Settings):
    """`None` stands for the default of `engine.attribute`."""

    method: Method
    budget: PositiveFloat | None
    permutations: PositiveInt | None
    max_rows: PositiveInt
    compare: bool

    def engine_options(self) -> dict[str, Any]:
        """The keywords for `engine.attribute`."""
        return self.model_dump(include={"method", "budget", "permutations"}, exclude_none=True)
