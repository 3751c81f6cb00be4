"""A model folded into small tables, which is the form that trains.

The query is always `=`, so a token's score and value depend only on the token and its position. Everything up
to the ReLU is then linear in the attention weights: for each pair, a constant plus 2·heads rows of a table.
The MLP is the case of one head whose attention is constant.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn import functional

from .mlp import Perceptron
from .pair_model import PairModel
from .tiles import pad_columns
from .transformer import Transformer

Product = Callable[[Tensor, Tensor], Tensor]


class Tables(NamedTuple):
    """Row a stands for `a` in the first position and row p + b for `b` in the second, both relative to `=`.

    The columns are the neurons' inputs and then the logits' direct path, each padded with zeros.
    """

    scores: Float[Tensor, "row head"]
    values: Float[Tensor, "head row column"]
    constant: Float[Tensor, " column"]
    W_L: Float[Tensor, "padded_neuron padded_p"]


def fold(model: PairModel, product: Product = torch.matmul) -> Tables:
    """For a model that `can_fold`. `product` does the large multiplications."""
    if isinstance(model, Transformer):
        return _fold_transformer(model, product)
    assert isinstance(model, Perceptron)
    W_L = pad_columns(pad_columns(model.W_U.T).T)
    rows = product(torch.stack([model.W_x, model.W_y]), pad_columns(model.W).unflatten(0, (2, -1)))
    # Equal scores give a, b and `=` a third each.
    values = functional.pad(3 * rows.flatten(0, 1), (0, W_L.shape[1]))
    return Tables(values.new_zeros(len(values), 1), values[None], values.new_zeros(values.shape[1]), W_L)


def _fold_transformer(model: Transformer, product: Product) -> Tables:
    p, shape, attn, mlp = model.modulus, model.shape, model.attn, model.mlp
    numbers, equals_token = model.embed.W_E.split([p, 1])
    positions, equals_position = model.pos_embed.W_pos.split([2, 1])
    equals = equals_token + equals_position  # (1, d_model)
    # The attention weights sum to one, so `=` needs no row: it goes into the constant.
    rows = (numbers + (positions - equals)[:, None]).flatten(0, 1)  # (2p, d_model)

    wanted = (attn.W_K @ (equals @ attn.W_Q).mT)[..., 0] / shape.d_head**0.5  # (head, d_model)
    W_in, W_U = pad_columns(mlp.W_in), pad_columns(model.unembed.W_U)
    W_O = attn.W_O.flatten(0, 1)
    writers = torch.cat([W_O, equals + (equals @ attn.W_V).view(1, -1) @ W_O])
    from_heads, constant = product(writers, torch.cat([W_in, W_U], dim=1)).split([len(W_O), 1])
    values = product(rows @ attn.W_V, from_heads.unflatten(0, (shape.heads, -1)))
    return Tables(rows @ wanted.T, values, constant.view(-1), product(pad_columns(mlp.W_out.T).T, W_U))


def folded_logits(tables: Tables, tokens: Int[Tensor, "pair 3"]) -> Float[Tensor, "pair p"]:
    """The per-pair work in torch operations, for any device. On the CPU, `kernels` does the same faster."""
    heads, rows, _ = tables.values.shape
    p = rows // 2
    row = torch.stack([tokens[:, 0], tokens[:, 1] + p], dim=1)  # (pair, 2)
    pattern = functional.pad(tables.scores[row], (0, 0, 0, 1)).softmax(1)[:, :2]  # (pair, 2, head)
    index = row[..., None] + rows * torch.arange(heads, device=row.device)
    mixed = tables.constant + functional.embedding_bag(
        index.flatten(1), tables.values.flatten(0, 1), per_sample_weights=pattern.flatten(1), mode="sum"
    )
    neurons, direct = mixed.split(list(tables.W_L.shape), dim=1)
    return torch.addmm(direct, neurons.relu(), tables.W_L)[:, :p]


def can_fold(model: PairModel) -> bool:
    shape, biases = model.shape, (x for name, x in model.named_parameters() if ".b_" in name)
    is_plain = shape.layers == shape.attention_rate == 1 and shape.equals_token and not shape.layer_norm
    fits = shape.activation == "relu" and (shape.architecture == "mlp" or is_plain)
    return fits and not any(x.any() for x in biases)


def quickest_form(model: PairModel) -> Callable[[Tensor], Tensor]:
    """A function that gives what `model` gives as it now stands. Folded, it costs about a third."""
    return partial(folded_logits, fold(model)) if can_fold(model) else model


@torch.no_grad()
def measure_by_batch(
    model: PairModel, measure: Callable[..., Tensor], tokens: Int[Tensor, "pair 3"], *beside: Tensor
) -> Tensor:
    """`measure(logits, *beside)` for every pair, without holding all the logits."""
    size = 16_384 if tokens.is_cuda else 1024  # on the CPU, as many as have activations that stay in cache
    logits = map(quickest_form(model), tokens.split(size))
    return torch.cat([*map(measure, logits, *(x.split(size) for x in beside), strict=True)])
