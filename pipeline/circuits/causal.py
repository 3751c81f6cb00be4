"""Interventions: activation patching, a logit lens, and Shapley values of representations and heads.

Heads and neurons are those of the last layer.
"""

from collections.abc import Collection, Sequence

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from ..attribution.games import Game, solve
from ..modular.transformer import Transformer
from .ablations import Components
from .pairs import Pairs
from .results import CausalChecks, Patch

# Exact values need every coalition: a small table for representations, a pass over the pairs for heads.
MAX_REPRESENTATION_PLAYERS = 12
MAX_HEAD_PLAYERS = 8


NeuronGroups = dict[int | None, Bool[Tensor, " neuron"]]  # by key representation; None has all the others


def neuron_groups(key: Sequence[int], neuron_shares: Float[Tensor, "representation neuron"]) -> NeuronGroups:
    """Each neuron belongs where it varies most. A group with no neuron is left out."""
    best, index = neuron_shares.max(0)
    groups: NeuronGroups = {k: (index == k - 1) & (best > 0) for k in key}
    groups[None] = ~torch.stack(list(groups.values())).any(0)
    return {k: members for k, members in groups.items() if members.any()}


def name_of_neurons(pairs: Pairs, k: int | None) -> str:
    return "other neurons" if k is None else f"neurons of {pairs.structure.group.representations[k].name}"


def check_causes(
    components: Components, key: Sequence[int], neurons: NeuronGroups, generator: torch.Generator
) -> CausalChecks:
    pairs, model = components.pairs.sample, components.pairs.model
    donors = torch.randperm(len(pairs), generator=generator)
    targets, before_mlp, heads = {}, None, None
    if isinstance(model, Transformer):
        outputs, each = f"{model.last}.attn.hook_z", torch.eye(model.shape.heads, dtype=torch.bool)
        targets = {f"head {head}": (outputs, mask[:, None]) for head, mask in enumerate(each)}
        stream = pairs.read(f"{model.last}.hook_resid_mid", pairs.tokens)
        before_mlp = pairs.score(lambda rows: model.unembed(model.ln_final(stream[rows]))[:, -1])
        heads = head_values(pairs, outputs) if len(each) <= MAX_HEAD_PLAYERS else None
    targets |= {name_of_neurons(pairs, k): (model.places.neurons, members) for k, members in neurons.items()}
    values = representation_values(components, key) if len(key) <= MAX_REPRESENTATION_PLAYERS else None
    return CausalChecks(patch(pairs, donors, targets), before_mlp, values, heads)


def patch(
    pairs: Pairs, donors: Int[Tensor, " pair"], targets: dict[str, tuple[str, Bool[Tensor, "..."]]]
) -> list[Patch]:
    """For each target (an activation, and a mask over it), take the masked entries from the donor pair."""

    def measure(rows: slice) -> Tensor:
        (own_logits, own), (donor_logits, donor) = (
            pairs.model.run_with_cache(pairs.tokens[which]) for which in (rows, donors[rows])
        )
        outputs = [own_logits, donor_logits]
        for name, mask in targets.values():
            known = {name: torch.where(mask, donor[name], own[name])}
            if name == pairs.model.places.neurons:  # saves computing these again
                known |= {x: own[x] for x in own if x.endswith("hook_attn_out")}
            outputs.append(pairs.logits_given(rows, known))
        both = torch.stack([pairs.labels[donors[rows]], pairs.labels[rows]], dim=1)
        leanings = [logits.gather(1, both).diff()[:, 0] for logits in outputs]
        right = [logits.argmax(1) == pairs.labels[rows] for logits in outputs]
        return torch.stack([torch.stack(leanings, 1), torch.stack(right, 1)], 1).double()

    (own, donor, *leanings), (_, _, *accuracies) = pairs.gather(measure).mean(0).tolist()
    return [
        Patch(name, (leaning - own) / (donor - own), accuracy)
        for name, leaning, accuracy in zip(targets, leanings, accuracies, strict=True)
    ]


def representation_values(components: Components, key: Sequence[int]) -> dict[int, float]:
    """Each key representation's share of the fall in restricted loss."""

    def value(present: Collection[int]) -> float:
        return -components.restricted(list(present)).loss

    return solve(Game.from_function(key, value))


def head_values(pairs: Pairs, name: str) -> dict[int, float]:
    """Each head's share of the accuracy. An absent head gives its mean output."""
    outputs = pairs.read(name, pairs.tokens)
    mean = outputs.mean((0, 1))

    def value(present: Collection[int]) -> float:
        mask = torch.tensor([[head in present] for head in range(len(mean))])

        def is_right(rows: slice) -> Tensor:
            logits = pairs.logits_given(rows, {name: outputs[rows].where(mask, mean)})
            return logits.argmax(1) == pairs.labels[rows]

        return pairs.gather(is_right).double().mean().item()

    return solve(Game.from_function(range(len(mean)), value))
