"""Progress measures over the snapshots of a run, and the three phases of grokking."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..modular.checkpoints import Checkpoint
from ..modular.folding import logits_in_batches
from ..modular.history import History
from ..modular.loss import cross_entropy
from .ablations import excluded_logits, mean_by_answer, restricted_score
from .fourier import gini
from .pairs import Pairs
from .results import Phases, Progress

SETTLED_NORM = 0.05


def measure_progress(snapshots: Iterable[Checkpoint], history: History, key: Sequence[int]) -> Progress:
    """`key` holds the final model's frequencies; without any, the two losses are left out."""
    measures: dict[str, list[float]] = defaultdict(list)
    shares = []
    for snapshot in snapshots:
        model, pairs = snapshot.model, Pairs(snapshot)
        measures["epoch"].append(snapshot.epoch or 0)
        for name, matrix in ("gini_W_E", model.embed.W_E[:-1]), ("gini_W_L", model.W_L.T):
            measures[name].append(gini(pairs.fourier.transform(matrix).norm(dim=1)))
        shares.append(pairs.fourier.energy_shares(model.W_L.T).numpy())
        if key:
            for name, loss in _losses(pairs, key).items():
                measures[name].append(loss)
    phases = (
        find_phases(measures["epoch"], measures["excluded_loss"], history, model.modulus) if key else None
    )
    return Progress(dict(measures), np.stack(shares), phases)


def _losses(pairs: Pairs, key: Sequence[int]) -> dict[str, float]:
    logits = logits_in_batches(pairs.model, pairs.tokens)
    by_answer = mean_by_answer(pairs, logits)
    excluded = excluded_logits(pairs, logits, by_answer, key)[pairs.is_training]
    return {
        "restricted_loss": restricted_score(pairs, by_answer, key).loss,
        "excluded_loss": cross_entropy(excluded, pairs.labels[pairs.is_training]).mean().item(),
    }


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
