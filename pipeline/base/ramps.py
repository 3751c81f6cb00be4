"""The first step of a network that can bend along each of its inputs."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn


class Ramps(nn.Module):
    """Between an input's neighbouring knots, a ramp that rises from 0 to 1 and is flat elsewhere."""

    inputs: Tensor
    starts: Tensor
    widths: Tensor

    def __init__(self, knots: Sequence[np.ndarray]) -> None:
        super().__init__()
        self.knots = [torch.tensor(own, dtype=torch.float32) for own in knots]
        counts = torch.tensor([len(own) - 1 for own in self.knots])
        self.register_buffer("inputs", torch.arange(len(counts)).repeat_interleave(counts))
        self.register_buffer("starts", torch.cat([own[:-1] for own in self.knots]))
        self.register_buffer("widths", torch.cat([own.diff() for own in self.knots]))
        self.floor, self.ceiling = nn.ReLU(), nn.ReLU()  # not `clamp`, for which DeepExplainer has no rule

    def forward(self, values: Float[Tensor, "row input"]) -> Float[Tensor, "row ramp"]:
        along = (values.index_select(1, self.inputs) - self.starts) / self.widths
        return 1 - self.ceiling(1 - self.floor(along))
