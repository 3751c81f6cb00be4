"""What the analysis finds. `frequency` axes run over k = 1 … ⌊p/2⌋, and `wave` axes over the basis."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from jaxtyping import Float

from .settings import PARTS, Part

Verdict = Literal["circuit", "untrained", "memorizing", "no sparse circuit"]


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

    attention: Float[np.ndarray, "head p p"]
    head_fits: list[HeadFit]
    first_neurons: Float[np.ndarray, "neuron p p"]
    embedding: Spectrum
    random_matrix: Spectrum
    embedding_waves: Float[np.ndarray, "wave d_model"]
    embedding_shares: Float[np.ndarray, " frequency"]
    W_L_shares: Float[np.ndarray, " frequency"]
    W_L: Spectrum
    neuron_shares: Float[np.ndarray, "frequency neuron"]  # of each neuron's variance; zero if it has none
    typical_neuron: int
    neuron_transform: Float[np.ndarray, "wave wave"]
    noise_transform: Float[np.ndarray, "wave wave"]


@dataclass(frozen=True)
class Ablations:
    restricted: Score
    excluded: Score
    random_frequencies: Score  # the mean over the draws
    key_products: Score  # only the key components of the logits' 2-D transform
    loss_without: Float[np.ndarray, " frequency"]


@dataclass(frozen=True)
class Patch:
    """The effect of giving one component the activations that it has on another pair."""

    name: str
    recovered: float  # 0: the logits still favour this pair's answer as much; 1: the other pair's
    accuracy: float


@dataclass(frozen=True)
class CausalChecks:
    patches: list[Patch]
    before_mlp: Score
    frequency_values: dict[int, float] | None  # Shapley values, in nats of loss; None if too many to solve
    head_values: dict[int, float] | None  # Shapley values, in accuracy


@dataclass(frozen=True)
class Circuit:
    key_frequencies: list[int]
    embedding_frequencies: list[int]
    ablations: Ablations
    causal: CausalChecks


@dataclass(frozen=True)
class Dissection:
    modulus: int
    operation: str
    layout: str
    activation: str
    tried_activations: dict[str, float]  # with their losses, if the file does not record its own
    verdict: Verdict
    original: Score
    anatomy: Anatomy
    circuit: Circuit | None

    @property
    def key_frequencies(self) -> list[int]:
        return self.circuit.key_frequencies if self.circuit else []


@dataclass(frozen=True)
class Phases:
    """The epochs at which each phase ends."""

    memorization: int
    circuit_formation: int
    clean_up: int


@dataclass(frozen=True)
class Progress:
    measures: dict[str, list[float]]  # `epoch`, and each measure at those epochs
    W_L_shares: Float[np.ndarray, "snapshot frequency"]
    phases: Phases | None


@dataclass(frozen=True)
class Hybrid:
    parts: list[Part]
    score: Score
    loss_at_original_norm: float
    variance_explained: float
    learned_numbers: int
    fitted_numbers: int
    wrong_frequencies: Score
    wrong_variance_explained: float

    @property
    def name(self) -> str:
        return "everything" if len(self.parts) == len(PARTS) else " and ".join(self.parts)


@dataclass(frozen=True)
class HybridComparison:
    """Empty when the model has no circuit to hand-code, or an operation other than addition."""

    original_numbers: int
    hybrids: list[Hybrid]
    amplitudes: dict[int, float]  # α_k of the fully hand-coded model

    def named(self, name: str) -> Hybrid | None:
        return next((hybrid for hybrid in self.hybrids if hybrid.name == name), None)
