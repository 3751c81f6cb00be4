"""What a table study found, in sentences that follow from the measured values."""

import numpy as np

from ...base.scaling import Scale
from ...studies.table.results import TableResults
from ..words import listed

# A smaller gain over always giving the same answer is no sign of learning.
LEAST_GAIN = 0.02
MOST_DOUBTS = 3
FAR = 6  # standard deviations


def has_learned(results: TableResults) -> bool:
    scores, constant = results.fits.scores["network"], results.fits.scores["constant"]
    # On few test rows the constant answer's R² is far below zero, and beating that means nothing.
    gains = scores - np.maximum(constant, 0)
    return bool(gains.mean() > max(LEAST_GAIN, gains.std()))


def score_finding(results: TableResults) -> str:
    scores, linear, constant = (results.fits.scores[x] for x in ("network", "linear", "constant"))
    name = results.score_name
    text = (
        f"Predicting {results.table.target_name}, the network's test {name} is {scores[0]:.3f} "
        f"and the linear model's is {linear[0]:.3f}."
    )
    if (splits := len(scores)) > 1:
        text += (
            f" Over {splits} splits the network averages {scores.mean():.3f} (from "
            f"{scores.min():.3f} "
            f"to {scores.max():.3f}) and the linear model {linear.mean():.3f}, "
            f"which is ahead on {(linear > scores).sum()} of them."
        )
    if not has_learned(results):
        return text + (
            " The network has learned nothing: it does not clearly beat always giving the same answer "
            f"({constant.mean():.3f}). Its attributions describe noise."
        )
    lead = scores.mean() - linear.mean()
    if abs(lead) < 5e-4:
        return text + " The two are level, so the simpler linear model will do."
    return text + (
        " The network wins." if lead > 0 else " The linear baseline wins: prefer it for this table."
    )


def ranking_finding(results: TableResults) -> str:
    (top, *rest), ranks = results.ranking, results.explained.ranks
    if not results.explained.importance[0].any():
        return "The network gives every row the same prediction, so no feature matters to it."
    text = f"The network relies most on {top}" + (f", then on {listed(rest[:3])}." if rest else ".")
    if len(ranks) > 1:
        firsts = (ranks[:, results.explained.order[0]] == 1).sum()
        text += f" Of the {len(ranks)} splits, {top} comes first in {firsts}."
    return text


def methods_finding(results: TableResults) -> str:
    errors = [
        f"{x.name} by {x.error:.0%}"
        for x in results.explained.other_methods
        if x.error is not None and x.name != "Gradient"
    ]
    kind = "exact" if results.explained.shapley.exact else "sampled, each with a standard error"
    return f"The Shapley values are {kind}." + (
        f" Other methods miss them: {listed(errors)}." if errors else ""
    )


def reading_finding(results: TableResults) -> str:
    table = results.table
    left_out = [f"{count:,} ({reason})" for reason, count in table.left_out.items() if count]
    unused = [f"{x.name} ({x.kind})" for x in table.columns if not x.used and x.name != table.target_name]
    doubts = [f"{column.name}: {doubt}." for column in table.columns for doubt in column.doubts]
    text = f"It used {len(table.targets):,} rows and {len(results.names):,} features."
    text += f" Rows left out: {listed(left_out)}." if left_out else ""
    text += f" Columns left out: {listed(unused, most=8)}." if unused else ""
    if doubts:
        more = f" The report's last section has {len(doubts) - MOST_DOUBTS} more." * (
            len(doubts) > MOST_DOUBTS
        )
        text += f" Check these columns. {' '.join(doubts[:MOST_DOUBTS])}{more}"
    return text


def far_values(results: TableResults) -> list[list[str]]:
    """Each numeric column's most extreme value, if it is very far from the mean; the farthest first."""
    numbers, far = results.table.features.select_dtypes("number"), []
    for name, column in numbers.items():
        distances = np.abs(Scale.of(column.dropna().to_numpy()).apply(column.to_numpy()))
        far.append((np.nanmax(distances), name, np.nanargmax(distances)))
    by_row: dict[int, list[str]] = {}  # one cell of each, as more would add up to the row itself
    for distance, name, row in sorted(far, reverse=True):
        if distance > FAR:
            cells = numbers[name].iloc[row], numbers[name].median()
            line = results.table.source_rows[row]
            by_row.setdefault(line, [str(name), str(line), *(f"{cell:.12g}" for cell in cells)])
    return list(by_row.values())[:10]
