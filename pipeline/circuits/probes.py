"""Linear probes: where a, b and the answer can be read, in each representation, beside an untrained model."""

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from .fourier import Fourier
from .pairs import BATCH, Pairs
from .results import Probes

PROBED_PAIRS = 6144  # two thirds to fit, and the rest to score
RIDGE = 1e-3  # of the mean variance, so that a probe cannot live on rounding noise


def probe(pairs: Pairs, seed: int) -> Probes:
    pairs = pairs.drawn(PROBED_PAIRS, seed)
    hooks = ["hook_embed", *pairs.model.places.probed]
    return Probes(hooks, *(_scores(each, hooks) for each in (pairs, pairs.untrained(seed))))


@torch.no_grad()
def _scores(pairs: Pairs, hooks: list[str]) -> Float[np.ndarray, "hook side representation"]:
    structure, fitted = pairs.structure, 2 * len(pairs) // 3
    bases = [Fourier(structure.group, structure.elements(side)) for side in structure.tokens]
    tokens = (pairs.tokens[:, 0], pairs.tokens[:, 1], pairs.labels)
    targets = torch.cat([x.rows.T.float()[own] for x, own in zip(bases, tokens, strict=True)], dim=1)
    spread = (targets[fitted:] - targets[:fitted].mean(0)).square().sum(0)

    def by_representation(squares: Float[Tensor, " target"]) -> Float[Tensor, "side representation"]:
        return bases[0].sum_by_owner(squares.view(3, -1).T).T

    batches = [_read(pairs, some, hooks) for some in pairs.tokens.split(BATCH)]
    inputs = map(torch.cat, zip(*batches, strict=True))
    errors = (by_representation(held_out_errors(x, targets, fitted)) for x in inputs)
    return np.stack([(1 - x / by_representation(spread)).nan_to_num(0, 0, 0).numpy() for x in errors])


def _read(pairs: Pairs, tokens: Tensor, hooks: list[str]) -> list[Float[Tensor, "pair n"]]:
    """The embeddings of a and b side by side; after that, the position at which the answer is read."""
    _, cache = pairs.model.run_with_cache(tokens, hooks)
    return [cache[x][:, slice(2) if x == "hook_embed" else -1].flatten(1).contiguous() for x in hooks]


def held_out_errors(
    inputs: Float[Tensor, "pair n"], targets: Float[Tensor, "pair target"], fitted: int
) -> Float[Tensor, " target"]:
    """Summed squared errors of ridge regression, fitted to the first `fitted` pairs, on the others."""
    inputs, targets = inputs - inputs[:fitted].mean(0), targets - targets[:fitted].mean(0)
    gram = (inputs[:fitted].T @ inputs[:fitted]).double()
    gram.diagonal().add_(RIDGE * gram.diagonal().mean() + 1e-30)
    weights = torch.linalg.solve(gram, (inputs[:fitted].T @ targets[:fitted]).double())
    return (inputs[fitted:] @ weights.float() - targets[fitted:]).square().sum(0)
