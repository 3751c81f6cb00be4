"""The thresholds of the analysis, and which hybrids to build."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from ..base.settings import Seed, Settings

Part = Literal["embedding", "attention", "mlp", "unembedding"]
PARTS: tuple[Part, ...] = get_args(Part)
Share = Annotated[float, Field(gt=0, lt=1)]


class Analysis(Settings):
    key_share: Share
    embedding_share: Share
    random_draws: Annotated[int, Field(ge=1, le=1000)]
    control_seed: Seed


class Hybrids(Settings):
    combinations: list[Annotated[list[Part], Field(min_length=1)]]
