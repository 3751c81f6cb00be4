"""What may be said of a model that has no circuit. Each such word needs its own evidence."""

import math

import torch
from jaxtyping import Float, Int
from torch import Tensor

from ..modular.history import GROKKED_ACCURACY
from ..modular.loss import losses_and_margins
from .pairs import Pairs
from .results import Anatomy, Score, Verdict

FITS = 0.75  # the share of a model's answers that an operation must match, to be taken for the model's own
MOSTLY = 0.5
NEARLY_ALL = 0.95
OUTRANKED = 0.1  # the share of the answers that beat the right one, in a model that is lost
SURE = 0.05  # a loss
SURER = 10  # a factor between losses
UNDECIDED = 0.8  # of the entropy of guessing
LIKE_RANDOM = 0.9  # of the directions that a random matrix needs


def generalizes(pairs: Pairs, score: Score) -> bool:
    """A low restricted loss is no evidence of that.

    It averages over the pairs of one answer, which lets a model that has memorized some answer them all.
    """
    if score.test_accuracy is not None:
        return score.test_accuracy > MOSTLY
    return score.accuracy > NEARLY_ALL or (score.accuracy > FITS and not _has_memorized(pairs.sample))


def _has_memorized(pairs: Pairs) -> bool:
    """Without the split: it is sure of the pairs that it gets right, and lost and far less sure on the rest.

    A model of another operation, which agrees with this one in part, is as sure of every pair.
    """
    logits, labels = pairs.logits(slice(None)), pairs.labels
    doubts, right = losses_and_margins(logits, logits.argmax(1))[:, 0], logits.argmax(1) == labels
    if right.all() or not beats_guessing(right.double().mean().item(), labels):
        return False
    is_lost = (logits > logits.gather(1, labels[:, None]))[~right].float().mean() > OUTRANKED
    return bool(is_lost and doubts[right].median() < min(SURE, doubts[~right].median().item() / SURER))


def beats_guessing(accuracy: float, labels: Int[Tensor, " pair"]) -> bool:
    """By four standard errors, where guessing gives the most common answer."""
    chance = labels.bincount().max().item() / len(labels)
    return accuracy >= min(FITS, chance + 4 * (chance / len(labels)) ** 0.5)


def _looks_untrained(logits: Float[Tensor, "pair p"], anatomy: Anatomy) -> bool:
    entropy = torch.special.entr(logits.softmax(1)).sum(1).mean()
    is_random = anatomy.embedding.directions >= LIKE_RANDOM * anatomy.random_matrix.directions
    return bool(is_random and entropy > UNDECIDED * math.log(logits.shape[1]))


def verdict_without_circuit(
    pairs: Pairs, score: Score, anatomy: Anatomy, *, knows_operation: bool
) -> Verdict:
    if score.train_accuracy is None or score.test_accuracy is None:
        held_out, memorized = score.accuracy, _has_memorized(pairs.sample)
    else:
        held_out = score.test_accuracy
        memorized = score.train_accuracy > GROKKED_ACCURACY and held_out <= MOSTLY
    if held_out > GROKKED_ACCURACY:
        return "no sparse circuit" if pairs.has_group else "no group"
    if memorized:
        return "memorizing"
    if not beats_guessing(score.accuracy, pairs.labels) and _looks_untrained(
        pairs.sample.logits(slice(None)), anatomy
    ):
        return "untrained"
    return "partly right" if knows_operation or score.accuracy >= FITS else "unknown operation"
