"""Shapley values from glassnet and from shap, on the same trained models, rows and background."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from statistics import fmean

import numpy as np
import shap
import torch
from sklearn import datasets
from torch import nn

from benchmarks.timing import Comparison, best_seconds
from glassnet.api.shapley import shapley_values
from glassnet.attribution.comparison import relative_error
from glassnet.tables.datasets import BODY_FAT_TARGET, body_fat

EXACT_TOLERANCE = 1e-5
SAMPLER_TOLERANCE = 0.25  # at their default effort, shap's samplers are some percent off
SAMPLED_ROWS = 20
REFERENCE_PERMUTATIONS = 2**16
PERMUTATION_LADDER = [round(32 * 2 ** (step / 4)) for step in range(40)]
SEEDS = range(1, 6)  # glassnet's error is the mean over these, so that no lucky draw sets its effort


@dataclass(frozen=True)
class Case:
    """A trained model, its test rows, and its training rows as the background."""

    name: str
    model: nn.Sequential
    rows: np.ndarray
    background: np.ndarray

    def first(self, count: int) -> "Case":
        return replace(self, rows=self.rows[:count])

    @property
    def title(self) -> str:
        return f"{self.name}, {len(self.rows)} against {len(self.background)} rows"

    @property
    def masker(self) -> shap.maskers.Independent:
        return shap.maskers.Independent(self.background, max_samples=len(self.background))

    def predict(self, rows: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.model(torch.as_tensor(rows, dtype=torch.float32)).squeeze(1).numpy()

    def explain(self, **options: object) -> shap.Explanation:
        return shapley_values(self.model, self.rows, self.background, **options)


def trained(
    table: str, features: np.ndarray, target: np.ndarray, *hidden: int, activation: type[nn.Module] = nn.ReLU
) -> Case:
    """Full-batch Adam on a standardized 70/30 split. An integer target holds classes."""
    order = np.random.default_rng(0).permutation(len(features))
    train, test = np.split(order, [len(order) * 7 // 10])
    scaled = ((features - features[train].mean(axis=0)) / features[train].std(axis=0)).astype(np.float32)
    if target.dtype.kind == "i" and target.max() > 1:
        outputs, loss, wanted = target.max() + 1, nn.CrossEntropyLoss(), torch.tensor(target)
    elif target.dtype.kind == "i":
        outputs, loss, wanted = 1, nn.BCEWithLogitsLoss(), torch.tensor(target).float()[:, None]
    else:
        outputs, loss = 1, nn.MSELoss()
        wanted = torch.tensor((target - target.mean()) / target.std()).float()[:, None]

    with torch.random.fork_rng():
        torch.manual_seed(0)
        layers = [nn.Linear(*shape) for shape in pairwise((features.shape[1], *hidden, outputs))]
    model = nn.Sequential(*[part for layer in layers for part in (layer, activation())][:-1])
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=1e-3)
    for _ in range(300):
        optimizer.zero_grad()
        loss(model(torch.from_numpy(scaled[train])), wanted[train]).backward()
        optimizer.step()
    for parameter in model.parameters():
        # Weights that have decayed this far lead to denormal numbers, which would slow only the peer.
        parameter.data[parameter.abs() < 1e-12] = 0
    name = f"{table}, {'-'.join(map(str, (features.shape[1], *hidden, outputs)))} {activation.__name__}"
    return Case(name, model.eval(), scaled[test], scaled[train])


def against_exact(case: Case, target: float | None) -> Comparison:
    explainer = shap.ExactExplainer(case.predict, case.masker)
    explainer(case.rows[:1], silent=True)  # compiles shap's own kernels
    peer_seconds, theirs = best_seconds(lambda: explainer(case.rows, silent=True), 1)
    seconds, ours = best_seconds(partial(case.explain, method="exact"), 3)
    gap = np.abs(ours.values - theirs.values).max() / np.abs(theirs.values).max()
    if gap > EXACT_TOLERANCE:
        raise AssertionError(f"{case.title}: glassnet and shap differ by {gap:.1e} of the largest value")
    agreement = f"within {gap:.0e} of the largest value"
    return Comparison(f"Exact values: {case.title}", "shap Exact", seconds, peer_seconds, target, agreement)


def against_deep(case: Case, target: float) -> Comparison:
    def deep() -> np.ndarray:
        explainer = shap.DeepExplainer(case.model, torch.from_numpy(case.background))
        return explainer.shap_values(torch.from_numpy(case.rows))[..., 0]

    seconds, ours = best_seconds(partial(case.explain, method="exact"), 5)
    peer_seconds, theirs = best_seconds(deep, 5)
    np.testing.assert_allclose(theirs.sum(axis=1), ours.values.sum(axis=1), atol=1e-4)
    agreement = f"same row sums; shap's values are {relative_error(theirs, ours.values):.0%} off"
    return Comparison(f"Exact values: {case.title}", "shap Deep", seconds, peer_seconds, target, agreement)


def samplers(case: Case) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """shap's three, at their default effort, with the whole background and every feature."""
    np.random.seed(0)  # noqa: NPY002  # they draw from the global generator
    logging.getLogger("shap").setLevel(logging.ERROR)  # it advises a smaller background
    permutation = shap.PermutationExplainer(case.predict, case.masker)
    kernel = shap.KernelExplainer(case.predict, case.background)
    return {
        "Permutation": lambda rows: permutation(rows, silent=True).values,
        "Kernel": partial(kernel.shap_values, l1_reg=False, silent=True),
        "Sampling": partial(shap.SamplingExplainer(case.predict, case.background).shap_values, silent=True),
    }


def against_samplers(case: Case, target: float | None) -> Comparison:
    """Match each sampler's error with the least effort, and report the sampler that comes closest in time."""
    truth = case.explain(method="sampled", permutations=REFERENCE_PERMUTATIONS, budget=np.inf).values
    sample = partial(case.explain, method="sampled")

    @cache
    def error(permutations: int) -> float:
        return fmean(
            relative_error(sample(permutations=permutations, seed=seed).values, truth) for seed in SEEDS
        )

    matches = []
    for name, sampler in samplers(case).items():
        sampler(case.rows[:1])
        peer_seconds, theirs = best_seconds(partial(sampler, case.rows), 1)
        peer_error = relative_error(theirs, truth)
        if peer_error > SAMPLER_TOLERANCE:
            raise AssertionError(f"{case.title}: glassnet and shap {name} are {peer_error:.0%} apart")
        enough = next(count for count in PERMUTATION_LADDER if error(count) <= peer_error)
        seconds, _ = best_seconds(partial(sample, permutations=enough), 5)
        agreement = f"{error(enough):.2%} off a long run; shap is {peer_error:.2%} off"
        work = f"Sampled values: {case.title}"
        matches.append(Comparison(work, f"shap {name}", seconds, peer_seconds, target, agreement))
    return min(matches, key=lambda match: match.ratio)


def beyond_shap(case: Case) -> Comparison:
    """shap's exact explainer stops at 16 features, so the peer only estimates."""
    sampler = samplers(case)["Permutation"]
    sampler(case.rows[:1])
    peer_seconds, theirs = best_seconds(partial(sampler, case.rows), 1)
    seconds, ours = best_seconds(partial(case.explain, method="exact"), 2)
    error = relative_error(theirs, ours.values)
    long_run = case.explain(method="sampled", permutations=REFERENCE_PERMUTATIONS, budget=np.inf)
    if error > SAMPLER_TOLERANCE or (np.abs(long_run.values - ours.values) > 5 * long_run.error_std).any():
        raise AssertionError(f"{case.title}: the exact values are not where sampling puts them")
    agreement = f"shap's estimate is {error:.2%} off"
    return Comparison(
        f"Exact values: {case.title}", "shap Permutation", seconds, peer_seconds, None, agreement
    )


def comparisons() -> Iterator[Comparison]:
    men = body_fat()
    fat = partial(
        trained, "body fat", men.drop(columns=BODY_FAT_TARGET).to_numpy(), men[BODY_FAT_TARGET].to_numpy()
    )
    yield against_exact(fat(2), target=300)
    yield against_deep(fat(2), target=3)
    yield against_exact(fat(32), target=60)
    yield against_exact(fat(32, 32).first(16), target=5)
    yield against_exact(fat(32, activation=nn.Tanh).first(16), target=60)
    yield against_exact(fat(32, 32, activation=nn.Tanh).first(8), target=5)
    yield against_exact(fat(32).first(1), target=None)
    yield against_exact(trained("wine", *datasets.load_wine(return_X_y=True), 32), target=60)
    diabetes = datasets.load_diabetes(return_X_y=True)
    yield against_exact(trained("diabetes", *diabetes, 32), target=60)
    yield against_exact(trained("diabetes", *diabetes, 32, activation=nn.GELU), target=60)

    tumours, benign = datasets.load_breast_cancer(return_X_y=True)
    yield beyond_shap(trained("breast cancer", tumours[:, :24], benign, 32).first(4))
    yield beyond_shap(trained("breast cancer", tumours, benign, 32, activation=nn.Tanh).first(SAMPLED_ROWS))
    yield against_samplers(trained("breast cancer", tumours, benign, 32).first(SAMPLED_ROWS), target=100)
    yield against_samplers(
        trained("breast cancer", tumours, benign, 32, activation=nn.Tanh).first(SAMPLED_ROWS), target=100
    )
    friedman = datasets.make_friedman1(400, 100, random_state=0)
    yield against_samplers(trained("Friedman 1", *friedman, 32).first(SAMPLED_ROWS), target=100)
