"""The base of every settings class."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Task = Literal["regression", "classification"]


class Settings(BaseModel):
    """Frozen values that check themselves. They have no defaults: every value lives in `conf/`."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )
