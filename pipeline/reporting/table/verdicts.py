"""Whether a table's model has learned, and whether it beats the baselines."""

from collections.abc import Iterator

import numpy as np

from ...networks.scores import ENOUGH_SPLITS
from ...studies.table.results import TableResults
from ..words import amount, listed

BASELINES = {"linear": "the linear model", "boosting": "boosting"}
# Smaller gains are no sign of learning, and a smaller lead is no reason to choose, however steady they are.
LEAST_R2, LEAST_LOG_LOSS_SHARE, LEAST_AUC, LEAST_LEAD = 0.02, 0.01, 0.05, 0.002


def has_learned(results: TableResults, name: str = "model") -> bool:
    model, constant = results.fits.scores[name], results.fits.scores["constant"]
    if results.table.task == "regression":
        # On few test rows the constant answer's R² is far below zero, and beating that means nothing.
        return model.beats(None, least=LEAST_R2, confidence=0.95)
    least = LEAST_LOG_LOSS_SHARE * constant.by_split["log_loss"].mean()
    # Where the classes' shares drift, a model may order the rows well and still have a poor log loss.
    sizes = np.unique(results.table.targets[results.split.test], return_counts=True)[1]
    luck = 3 * np.sqrt((1 / sizes.min() + 1 / sizes.max()) / 12)
    orders_well = model.by_split["auc"].mean() - 0.5 > max(LEAST_AUC, luck)
    return bool(orders_well or model.beats(constant, least=least, confidence=0.95))


def judged_by(results: TableResults) -> tuple[str, str]:
    """The key and the name of the measure that leads the findings."""
    return ("score", "R²") if results.table.task == "regression" else ("auc", "AUC")


def score_finding(results: TableResults) -> str:
    scores, (key, name), noun = results.fits.scores, judged_by(results), results.noun
    first = {measure: values[0] for measure, values in scores["model"].by_split.items()}
    if results.table.task == "regression":
        more = f"mean absolute error {amount(first['mae'])}, RMSE {amount(first['rmse'])}"
    else:
        more = f"log loss {first['log_loss']:.3f}, accuracy {first['score']:.1%}"
    own, linear, boosting = (scores[model].by_split[key] for model in ("model", *BASELINES))
    text = f"Predicting {results.table.target_name}, the {noun}'s test {name} is "
    if np.isnan(own[0]):
        text += f"undefined, as the test rows all have the same target ({more})."
    else:
        text += (
            f"{own[0]:.3f} ({more}). The linear model's is {linear[0]:.3f}, and boosting's {boosting[0]:.3f}."
        )
    if len(own) > 1 and not np.isnan(own).any():
        text += (
            f" Over {len(own)} splits the {noun} averages {own.mean():.3f} (from {own.min():.3f} to "
            f"{own.max():.3f}), the linear model {linear.mean():.3f} and boosting {boosting.mean():.3f}."
        )
    if not has_learned(results):
        text += (
            f" The {noun} has learned nothing that holds on the test rows: it does not clearly "
            "beat one answer for all of them. Do not rely on its attributions."
        )
        better = [name for model, name in BASELINES.items() if has_learned(results, model)]
        return f"{text} Prefer {' or '.join(better)}, which does." if better else text
    if results.was_fitted_before:
        return f"{text} The model came fitted: if it has seen these rows, its score is too high."
    by = "" if key == "score" else " by log loss"
    over = "the splits" if len(own) >= ENOUGH_SPLITS else "parts of the test rows"
    return f"{text} Compared{by} over {over}, {'; '.join(_comparisons(results))}."


def _comparisons(results: TableResults) -> Iterator[str]:
    scores = results.fits.scores

    def beats(one: str, other: str) -> bool:
        return scores[one].beats(scores[other], least=LEAST_LEAD, confidence=0.975)

    won = [name for key, name in BASELINES.items() if beats("model", key)]
    lost = [name for key, name in BASELINES.items() if beats(key, "model")]
    if won:
        yield f"the {results.noun} wins against {listed(won)}"
    if lost:
        yield f"{listed(lost)} {'wins' if len(lost) == 1 else 'win'} against the {results.noun}"
    if level := [name for name in BASELINES.values() if name not in won + lost]:
        yield f"{'it' if won else 'the ' + results.noun} does not clearly differ from {' or '.join(level)}"


def split_finding(results: TableResults) -> str:
    (key, name), text = judged_by(results), results.scheme.reason
    if results.scheme.method == "group" and results.scheme.column not in [None, *results.names]:
        text += " It is no feature."
    if results.fits.networks and not all(getattr(code, "has_trend", True) for code in results.encoder.codes):
        text += (
            f" The trend of {results.scheme.column} did not help to predict ahead, so only its cycles count."
        )
    if results.scheme.method != "random":
        text += f" On a random split, the {name} would be {results.fits.on_random_split[key]:.3f}."
    if results.scheme.method in ("group", "time"):
        text += " To choose otherwise, give split, group, time or test_file."
    return text


def leak_finding(results: TableResults) -> str:
    leaks, target = results.fits.leaks, results.table.target_name
    if not leaks:
        return ""
    how = "whether its cell is filled" if leaks[0].by_presence else "its value"
    share = f"{leaks[0].explained:.0%} of the variance on test rows"
    text = f"{leaks[0].column} gives {target} away alone: {how} explains {share}."
    if len(leaks) > 1:
        text += f" So {'does' if len(leaks) == 2 else 'do'} {listed((x.column for x in leaks[1:]), most=6)}."
    return f"{text} Drop a column that is not known before {target} is, or the score will not hold in use."
