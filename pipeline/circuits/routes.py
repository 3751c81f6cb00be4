"""Zhong's two measures, which tell the clock from the pizza in a model of a cyclic group."""

import torch
from torch import Tensor

from .pairs import Pairs
from .results import Route

TRIPLES = 2048


def measure_route(pairs: Pairs, generator: torch.Generator) -> Route:
    return Route(gradient_symmetricity(pairs, generator), distance_irrelevance(pairs))


@torch.enable_grad()
def gradient_symmetricity(pairs: Pairs, generator: torch.Generator) -> float:
    """The mean cosine between the gradients of a random logit with respect to a's and b's embeddings."""
    a, b, c = (
        torch.from_numpy(tokens)[torch.randint(len(tokens), [TRIPLES], generator=generator)]
        for tokens in pairs.structure.tokens.values()
    )
    tokens, embedded = torch.stack([a, b, torch.full_like(a, pairs.p)], dim=1), list[Tensor]()
    logits = pairs.model.run_with_hooks(
        tokens, [("hook_embed", lambda x, _: embedded.append(x.requires_grad_()))]
    )
    (gradients,) = torch.autograd.grad(logits.gather(1, c[:, None]).sum(), embedded)
    return (
        torch.cosine_similarity(gradients[:, 0].double(), gradients[:, 1].double(), eps=1e-100).mean().item()
    )


def distance_irrelevance(pairs: Pairs) -> float:
    """The spread of the right answers' logits among pairs of equal a − b, over their spread among all."""
    structure, n = pairs.structure, len(pairs.structure.group)
    right = torch.zeros(
        n + 1, n + 1, dtype=torch.float64
    )  # the last row and column are for what is set apart
    right[structure.elements("a")[pairs.tokens[:, 0]], structure.elements("b")[pairs.tokens[:, 1]]] = (
        pairs.gather(lambda rows: pairs.logits(rows).gather(1, pairs.labels[rows, None])[:, 0].double())
    )
    a = torch.arange(n)
    by_distance = right[a, (a - a[:, None]) % n]
    return (by_distance.std(1, correction=0).mean() / by_distance.std(correction=0)).nan_to_num(1).item()
