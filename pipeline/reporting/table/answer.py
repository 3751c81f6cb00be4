"""What a table study comes to, for a reader who knows no statistics."""

from collections.abc import Iterator

import numpy as np

from ...studies.table.results import TableResults
from ..report import Finding
from ..words import amount, listed, share
from .effects import effect_sentence
from .findings import leading_features
from .verdicts import has_learned


def plain_answer(results: TableResults) -> Iterator[Finding]:
    table, scores = results.table, results.fits.scores
    target, subject = table.target_name, "A neural network" if results.fits.networks else "Your model"
    rows = "the test rows" if results.was_fitted_before else "rows that it had not seen"
    own, constant = (
        {name: x.mean() for name, x in scores[model].by_split.items()} for model in ("model", "constant")
    )
    if table.classes:
        how = (
            f"it is right {own['score']:.1%} of the time; always giving the most common answer scores "
            f"{constant['score']:.1%}"
        )
        if not np.isnan(own["auc"]) and len(table.classes) == 2:
            how += f". Given one row of each class, it tells which is which {share(own['auc'])} of the time"
    else:
        how = (
            f"it is off by {amount(own['mae'])} on average; always guessing the mean is off by "
            f"{amount(constant['mae'])}"
        )
    yield Finding(f"{subject} predicts {target}. On {rows}, {how}.", ["scores"])
    if leaks := results.fits.leaks:
        yield Finding(
            f"Check {listed((x.column for x in leaks), most=3)} first: "
            f"{'it gives' if len(leaks) == 1 else 'each gives'} {target} away, so the score holds only if "
            "that is known beforehand."
        )
    if not has_learned(results):
        yield Finding(
            "Tested statistically, it is not clearly better than one answer for every row, so do not rely "
            "on it."
        )
    elif leading := leading_features(results):
        top, *rest = (results.names[feature] for feature in leading)
        then = f", then on {listed(rest)}" if rest else ""
        yield Finding(
            f"It relies most on {top}{then}. {effect_sentence(results, leading[0])}", ["summary-shapley"]
        )
