"""What the analysis finds.

Representations are numbered from 1, without the trivial one, and those of a cyclic group by their frequency.
`row` axes run over the basis that their entries make.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from jaxtyping import Bool, Float, Int

from ..modular.operations import Operation
from ..modular.settings import Shape
from .settings import PARTS, Part

Verdict = Literal[
    "circuit", "no sparse circuit", "no group", "memorizing", "partly right", "untrained", "unknown operation"
]
# Up to this many pairs, logits are kept. Past it they would take gigabytes, and controls use a sample.
SAMPLE = 256**2
SCRUBBED_PAIRS = 4096
# Zhong's boundaries between the clock and the pizza.
SYMMETRIC, IRRELEVANT = 0.98, 0.6
WELL_EXPLAINED = 0.8  # of a neuron's variance, by a single representation


@dataclass(frozen=True)
class Subject:
    """As in its checkpoint."""

    operation: Operation
    shape: Shape
    layout: str
    unrecorded: list[str]
    tried: dict[str, dict[str, float]]


@dataclass(frozen=True)
class GroupFacts:
    name: str
    order: int
    is_cyclic: bool
    commutes: bool
    in_order: list[str]  # those of "a", "b" and "answer" whose tokens are the group's own numbers
    representations: list[str]  # their names


@dataclass(frozen=True)
class Score:
    """Over all pairs; `train_` and `test_` values are None when the split is unknown."""

    loss: float
    accuracy: float
    smallest_margin: float
    train_loss: float | None
    test_loss: float | None
    train_accuracy: float | None
    test_accuracy: float | None


@dataclass(frozen=True)
class Spectrum:
    singular_values: Float[np.ndarray, " component"]
    components: Float[np.ndarray, "p component"]
    directions: int  # how many hold 95% of the energy


@dataclass(frozen=True)
class HeadFit:
    """Attention to a, as 0.5 + α(cos wa − cos wb) + β(sin wa − sin wb) at the best single frequency."""

    frequency: int
    alpha: float
    beta: float
    explained: float


@dataclass(frozen=True)
class Anatomy:
    """Descriptions that hold for any model, with or without a circuit."""

    attention: Float[np.ndarray, "head p p"]  # of the last layer; no heads if there is none to learn
    head_fits: list[HeadFit]  # for cyclic groups
    first_neurons: Float[np.ndarray, "neuron p p"]
    embedding: Spectrum
    random_matrix: Spectrum
    embedding_waves: Float[np.ndarray, "row d_model"]
    shares: dict[str, Float[np.ndarray, " representation"]]  # of each weight matrix's energy
    W_L: Spectrum
    neuron_shares: Float[
        np.ndarray, "representation neuron"
    ]  # of each neuron's variance; zero if it has none
    is_live: Bool[np.ndarray, " neuron"]
    typical_neuron: int
    neuron_transform: Float[np.ndarray, "row row"]
    noise_transform: Float[np.ndarray, "row row"]


@dataclass(frozen=True)
class Ablations:
    restricted: Score
    excluded: Score
    others: Score | None  # the mean over draws of other representations, if there are any
    key_products: Score | None  # only the key components of the logits' 2-D transform, for cyclic groups
    loss_without: Float[np.ndarray, " representation"]


@dataclass(frozen=True)
class Patch:
    """The effect of giving one component the activations that it has on another pair."""

    name: str
    recovered: float  # 0: the logits still favour this pair's answer as much; 1: the other pair's
    accuracy: float


@dataclass(frozen=True)
class CausalChecks:
    patches: list[Patch]
    before_mlp: Score | None  # for transformers
    representation_values: (
        dict[int, float] | None
    )  # Shapley values, in nats of loss; None if too many to solve
    head_values: dict[int, float] | None  # Shapley values, in accuracy


@dataclass(frozen=True)
class Similarity:
    name: str
    dimension: int
    similarity: float


@dataclass(frozen=True)
class Route:
    gradient_symmetricity: float
    distance_irrelevance: float

    @property
    def algorithm(self) -> Literal["clock", "pizza", "mixed"]:
        is_symmetric, is_irrelevant = (
            self.gradient_symmetricity > SYMMETRIC,
            self.distance_irrelevance > IRRELEVANT,
        )
        return "mixed" if is_symmetric == is_irrelevant else "pizza" if is_symmetric else "clock"


@dataclass(frozen=True)
class Probes:
    """R² on pairs that the probe was not fitted to. The sides are a, b and the answer."""

    hooks: list[str]
    trained: Float[np.ndarray, "hook side representation"]
    untrained: Float[np.ndarray, "hook side representation"]


@dataclass(frozen=True)
class Scrub:
    """The score with some activations taken from other pairs."""

    name: str
    equivalent: Score  # from pairs that the hypothesis says would do as well
    different: Score | None  # from the others, if there are any


@dataclass(frozen=True)
class Scrubbing:
    original: Score  # on the same pairs
    parts: list[Scrub]
    whole: Scrub


@dataclass(frozen=True)
class Units:
    """Neurons, or an autoencoder's features."""

    live: int
    active: float  # on the mean pair
    # For each live one that a single representation explains well, that representation:
    firing: list[int]  # in how its value varies over the pairs
    writing: list[int]  # in what it adds to the logits

    @property
    def shares(self) -> tuple[float, float]:
        return len(self.firing) / max(1, self.live), len(self.writing) / max(1, self.live)


@dataclass(frozen=True)
class Dictionary:
    """A sparse autoencoder beside the neurons that it reads, measured on pairs that it was not fitted to."""

    neurons: Units
    features: Units
    variance_explained: float
    original: Score
    reconstructed: Score
    at_mean: Score  # with every neuron held at its mean

    @property
    def loss_recovered(self) -> float:
        return (self.at_mean.loss - self.reconstructed.loss) / (self.at_mean.loss - self.original.loss)


@dataclass(frozen=True)
class Dictionaries:
    trained: Dictionary
    untrained: Dictionary


@dataclass(frozen=True)
class Circuit:
    key: list[int]
    in_embedding: list[int]  # the key ones, and any others that the embedding holds
    representations: list[Similarity]  # all but the trivial one
    variance_explained: float  # of the logits, by the key ones
    ablations: Ablations
    causal: CausalChecks
    route: Route | None  # for cyclic groups, like `circles`
    circles: dict[int, Float[np.ndarray, "element 2"]]  # the embedding, in each key frequency's plane
    probes: Probes | None  # like the next two, if the settings ask for it
    scrubbing: Scrubbing | None
    dictionaries: Dictionaries | None

    @property
    def key_representations(self) -> list[Similarity]:
        return sorted((self.representations[k - 1] for k in self.key), key=lambda x: -x.similarity)


@dataclass(frozen=True)
class Dissection:
    subject: Subject
    group: GroupFacts | None
    verdict: Verdict
    original: Score
    anatomy: Anatomy
    circuit: Circuit | None

    @property
    def key(self) -> list[int]:
        return self.circuit.key if self.circuit else []

    @property
    def has_waves(self) -> bool:
        """A model of no group is described in the waves of its numbers."""
        return self.group is None or self.group.is_cyclic


@dataclass(frozen=True)
class Phases:
    """The epochs at which each phase ends."""

    memorization: int
    circuit_formation: int
    clean_up: int


@dataclass(frozen=True)
class Progress:
    measures: dict[str, list[float]]  # `epoch`, and each measure at those epochs
    W_L_shares: Float[np.ndarray, "snapshot representation"]
    phases: Phases | None


@dataclass(frozen=True)
class Hybrid:
    parts: list[Part]
    score: Score
    loss_at_original_norm: float
    variance_explained: float
    learned_numbers: int
    fitted_numbers: int
    wrong: Score  # with the entries of other representations
    wrong_variance_explained: float

    @property
    def name(self) -> str:
        return "everything" if len(self.parts) == len(PARTS) else " and ".join(self.parts)


@dataclass(frozen=True)
class Program:
    """The fully hand-coded model. Elements are the group's own numbers, and 0 is its identity."""

    amplitudes: dict[int, float]  # α of each key representation
    apart_amplitude: float | None
    matrices: dict[int, Float[np.ndarray, "generator d d"]]
    steps: Int[np.ndarray, "generator element"]  # each element times each generator
    elements: dict[str, Int[np.ndarray, " token"]]  # for "a", "b" and "answer"
    example: tuple[int, int]  # the tokens of one pair
    terms: dict[int, Float[np.ndarray, " token"]]  # what each key representation adds to that pair's logits


@dataclass(frozen=True)
class HybridComparison:
    """Empty when the model has no circuit to hand-code."""

    original_numbers: int
    hybrids: list[Hybrid]
    program: Program | None

    def named(self, name: str) -> Hybrid | None:
        return next((hybrid for hybrid in self.hybrids if hybrid.name == name), None)
