"""What each player adds to a model's outputs as a background row turns, player by player, into a row."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from .inputs import call, only
from .mlp import Affine, Mlp
from .plans import chunks
from .problem import Problem

# From rows, one background row for each order, and the orders: the outputs on each beginning of an order
# minus those on its complement, (orders, players + 1, rows, outputs).
Contrast = Callable[[Tensor, Tensor, np.ndarray], Tensor]


class Walker:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.contrast: Contrast = (
            partial(_contrast_mlp, problem, problem.mlp.to(problem.rows))
            if problem.mlp and problem.rows.is_cpu
            else partial(_contrast_any, problem)
        )

    def gains(self, rows: Tensor, partners: np.ndarray, random: np.random.Generator) -> Tensor:
        """The mean over a random order and its reverse, for each partner: (partners, players, rows, outputs).

        Partners are indices into the background. Walking both ways cancels the noise from pair interactions.
        """
        count, players = len(partners), self.problem.players
        orders = random.permuted(np.tile(np.arange(players), (count, 1)), axis=1)
        steps = self.contrast(rows, self.problem.background[partners], orders).diff(dim=1).numpy()
        gains = np.empty(steps.shape)
        gains[np.arange(count)[:, None], orders] = steps
        return torch.from_numpy(gains).div_(2)


def _contrast_mlp(problem: Problem, mlp: Mlp, rows: Tensor, partners: Tensor, orders: np.ndarray) -> Tensor:
    """Each column updates the first layer's results, so no mixed row is ever built."""
    from .walk_kernels import walk_first_layer

    def array(tensor: Tensor) -> np.ndarray:
        return tensor.contiguous().numpy()

    def with_results(table: Tensor) -> tuple[np.ndarray, np.ndarray]:
        return array(table), array(mlp.first.forward(table.T).T)

    weight, own, (others, from_others) = array(mlp.first.weight.T), with_results(rows), with_results(partners)
    groups = np.argsort(problem.owners).astype(np.uint64), np.append(0, np.bincount(problem.owners).cumsum())
    # A ReLU before a linear readout lets the kernel take the difference itself, which halves the rest.
    match mlp.rest:
        case (nn.ReLU(), Affine(weight=readout)):
            sides = 1
        case _:
            sides = 2
    shape = (sides, problem.players + 1, len(rows))
    parts = chunks(len(orders), 2 * problem.batch / np.prod(shape))
    block = rows.new_empty(-(-len(orders) // len(parts)), *shape, weight.shape[1])
    contrasts = rows.new_empty(len(problem.base_values), len(orders), *shape[1:])
    for part in parts:
        results = block[: part.stop - part.start]
        walk_first_layer(
            weight, *own, others[part], from_others[part], orders[part], *groups, results.numpy()
        )
        inputs = results.view(-1, weight.shape[1]).T
        if sides == 1:
            contrasts[:, part] = (readout @ inputs).unflatten(1, (-1, *shape[1:]))
        else:
            torch.sub(*mlp.finish(inputs).unflatten(1, (-1, *shape)).unbind(dim=2), out=contrasts[:, part])
    return contrasts.movedim(0, -1)


def _contrast_any(problem: Problem, rows: Tensor, partners: Tensor, orders: np.ndarray) -> Tensor:
    places = torch.from_numpy(orders.argsort(axis=1)[:, problem.owners]).to(rows.device)
    lengths = torch.arange(problem.players + 1, device=rows.device)
    contrasts = []
    for part in chunks(len(lengths), problem.batch / (2 * len(orders) * len(rows))):
        inside = places[:, None, None] < lengths[part, None, None]  # (orders, lengths, 1, columns)
        taken = torch.stack([inside, ~inside])
        mixed = (only(taken, rows) | only(~taken, partners[:, None, None])).view(rows.dtype)
        coalition, complement = (
            call(problem.model, mixed.flatten(0, 3)).double().unflatten(0, mixed.shape[:4])
        )
        contrasts.append(coalition - complement)
    return torch.cat(contrasts, dim=1).cpu()
