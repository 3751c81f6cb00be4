"""What a user says of a checkpoint, the thresholds of the analysis, and which hybrids to build."""

from typing import Annotated, Literal, get_args

from pydantic import Field, PositiveFloat, PositiveInt

from ..base.settings import Seed, Settings
from ..modular.settings import MAX_WIDTH, Nonlinearity, Rate

Part = Literal["embedding", "attention", "mlp", "unembedding"]
PARTS: tuple[Part, ...] = get_args(Part)
Share = Annotated[float, Field(gt=0, lt=1)]


class Given(Settings):
    """None leaves it to the file, and else to what fits best."""

    operation: str | None = None
    activation: Nonlinearity | None = None
    attention_rate: Rate | None = None
    layer_norm: bool | None = None
    equals_token: bool | None = None


class Analysis(Settings):
    key_share: Share
    key_similarity: Share
    embedding_share: Share
    random_draws: Annotated[int, Field(ge=1, le=1000)]
    control_seed: Seed
    probes: bool = True
    scrubbing: bool = True
    autoencoder: bool = False
    autoencoder_features: Annotated[int, Field(ge=1, le=4 * MAX_WIDTH)] = 1024
    autoencoder_l1: PositiveFloat = 0.1
    autoencoder_steps: PositiveInt = 1000


class Hybrids(Settings):
    combinations: list[Annotated[list[Part], Field(min_length=1)]]
