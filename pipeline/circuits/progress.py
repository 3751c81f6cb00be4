"""Progress measures over the snapshots of a run, and the three phases of grokking."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..modular.checkpoints import Checkpoint
from ..modular.history import History
from .ablations import Components
from .anatomy import in_group_order
from .fourier import Fourier, gini
from .pairs import Pairs
from .results import Phases, Progress

SETTLED_NORM = 0.05


def measure_progress(snapshots: Iterable[Checkpoint], history: History, key: Sequence[int]) -> Progress:
    """`key` holds the final model's representations; without any, the two losses are left out."""
    measures: dict[str, list[float]] = defaultdict(list)
    shares, pairs = [], None
    for snapshot in snapshots:
        pairs = replace(pairs, model=snapshot.model) if pairs else Pairs.of(snapshot)
        fourier, (embedding, *_, W_L) = Fourier(pairs.structure.group), in_group_order(pairs).values()
        measures["epoch"].append(snapshot.epoch or 0)
        for name, matrix in ("gini_W_E", embedding), ("gini_W_L", W_L):
            measures[name].append(gini(fourier.transform(matrix).norm(dim=1)))
        shares.append(fourier.energy_shares(W_L).numpy())
        if key:
            components = Components(pairs)
            measures["restricted_loss"].append(components.restricted(key).loss)
            measures["excluded_loss"].append(components.excluded(key).train_loss or 0)
    phases = (
        find_phases(measures["epoch"], measures["excluded_loss"], history, snapshot.model.modulus)
        if key
        else None
    )
    return Progress(dict(measures), np.stack(shares), phases)


def find_phases(
    epochs: Sequence[float], excluded_loss: Sequence[float], history: History, modulus: int
) -> Phases | None:
    """None for a run without them, such as one that generalizes as it learns."""
    memorized = int(epochs[int(np.argmin(excluded_loss))])
    epoch, norm = np.array(history.epoch), np.array(history.weight_norm)
    beats_guessing = np.array(history.test_loss) < math.log(modulus)
    later = epoch >= memorized
    has_memorized = history.memorized_at is not None and memorized >= history.memorized_at
    if not has_memorized or beats_guessing[later][0] or not beats_guessing[later].any():
        return None
    clean_up_starts = epoch[later & beats_guessing][0]
    settled = abs(norm - norm[-1]) <= SETTLED_NORM * norm[-1]
    return Phases(memorized, int(clean_up_starts), int(epoch[(epoch >= clean_up_starts) & settled][0]))
