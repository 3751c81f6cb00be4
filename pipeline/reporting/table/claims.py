"""The chapter's claims about body fat."""

import numpy as np

from ...studies.table.results import TableResults
from ..report import Claim
from ..words import listed

SOURCE = "chapter, figures 31–32"
FOLLOWERS = ["weight", "adiposity", "hip"]
MINOR = ["age", "chest", "biceps"]


def body_fat_claims(results: TableResults) -> list[Claim]:
    """None for any other table."""
    if results.table.target_name != "body fat brozek" or not {"abdomen", *FOLLOWERS, *MINOR} <= {
        *results.names
    }:
        return []
    explained, ranking, abdomen = results.explained, results.ranking, results.names.index("abdomen")
    importance = explained.mean_importance
    with np.errstate(divide="ignore", invalid="ignore"):  # a dead network's attributions are all zero
        lead = importance[abdomen] / np.delete(importance, abdomen).max()
        direction = np.corrcoef(
            results.explained_features["abdomen"], explained.shapley.values[:, abdomen, 0]
        )[0, 1]
        minor, followers = (
            [importance[results.names.index(x)] for x in names] for names in (MINOR, FOLLOWERS)
        )
        ratio = max(minor) / min(followers)
    claims = [
        Claim(
            "Abdomen matters most for body fat, by far (at least 1.5 times the next feature)",
            SOURCE,
            "first",
            f"rank {ranking.index('abdomen') + 1}, {lead:.2f} times the strongest other feature",
            lead >= 1.5,
            ["importance"],
        ),
        Claim(
            "A larger abdomen raises the predicted body fat",
            SOURCE,
            "raises it",
            f"correlation of value and Shapley value {direction:+.2f}",
            direction > 0,
            ["dependence"],
        ),
        Claim(
            "Weight, adiposity and hip follow abdomen",
            SOURCE,
            "places 2 to 4",
            f"places 2 to 4 go to {listed(ranking[1:4])}",
            set(ranking[1:4]) == set(FOLLOWERS),
            ["importance"],
        ),
        Claim(
            "Age, chest and biceps matter much less (each under half of the least of weight, adiposity "
            "and hip)",
            SOURCE,
            "much less",
            f"places {listed(ranking.index(name) + 1 for name in MINOR)}; up to {ratio:.0%} of that feature",
            ratio < 0.5,
            ["importance"],
        ),
    ]
    methods = {method.name: method for method in explained.other_methods}
    deep, gradient = methods.get("DeepExplainer"), methods.get("Gradient × input")
    if deep and gradient and deep.values is not None and gradient.values is not None and deep.values.any():
        likeness = np.corrcoef(
            deep.values.ravel(), gradient.values[np.searchsorted(gradient.rows, deep.rows)].ravel()
        )[0, 1]
        claim = "DeepExplainer and gradient × input look alike (correlation above 0.9)"
        claims.append(
            Claim(
                claim,
                SOURCE,
                "very similar",
                f"correlation {likeness:.2f}",
                likeness > 0.9,
                ["summary-deep-explainer", "summary-gradient-times-input"],
            )
        )
    return claims
