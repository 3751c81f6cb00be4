"""What a table study found, in sentences that follow from the measured values."""

import numpy as np

from ...base.scaling import Scale
from ...studies.table.results import TableResults
from ...tables.encoding import MAX_LEVELS, Levels
from ...tables.names import counted, rounded
from ..words import listed
from .effects import effect_sentence

MOST_DOUBTS, MOST_EFFECTS = 3, 3
FAR = 6  # standard deviations
NOTABLE = 0.1  # of the first feature's importance


def ranking_finding(results: TableResults) -> str:
    (top, *rest), explained = results.ranking, results.explained
    if not explained.importance.any():
        return f"The {results.noun} gives every row the same prediction, so no feature matters to it."
    sizes = explained.mean_importance
    rest = [name for name in rest[:3] if sizes[results.names.index(name)]]
    text = f"The {results.noun} relies most on {top}" + (f", then on {listed(rest)}." if rest else ".")
    if len(explained.ranks) > 1:
        firsts = (explained.ranks[:, explained.order[0]] == 1).sum()
        text += (
            f" That is the mean over {len(explained.ranks)} splits, in {firsts} of which {top} comes first."
        )
    return text


def leading_features(results: TableResults) -> list[int]:
    sizes = results.explained.mean_importance
    return [x for x in results.explained.order[:MOST_EFFECTS] if sizes[x] > NOTABLE * sizes.max()]


def effects_finding(results: TableResults) -> str:
    return " ".join(filter(None, (effect_sentence(results, x) for x in leading_features(results))))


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
    target_first = sorted(table.columns, key=lambda column: column.name != table.target_name)
    doubts = [f"{column.name}: {doubt}." for column in target_first for doubt in column.doubts]
    text = f"It used {len(table.targets):,} rows and {counted(len(results.names), 'feature')}."
    text += f" Rows left out: {listed(left_out)}." if left_out else ""
    text += f" Columns left out: {listed(unused, most=8)}." if unused else ""
    for name, remark in [*level_remarks(results).items()][:MOST_DOUBTS]:
        text += f" Of {name},{remark}"
    if doubts:
        more = f" The report's last section has {len(doubts) - MOST_DOUBTS} more." * (
            len(doubts) > MOST_DOUBTS
        )
        text += f" Check these columns. {' '.join(doubts[:MOST_DOUBTS])}{more}"
    return text


def level_remarks(results: TableResults) -> dict[str, str]:
    """What the network makes of each category that has too many levels for an input each."""
    remarks = {}
    for format, code in zip(results.encoder.formats, results.encoder.codes, strict=True):
        if (
            isinstance(code, Levels)
            and results.fits.networks
            and (code.means or len(format.categories) > MAX_LEVELS)
        ):
            own = (
                "1 level gets an input"
                if len(code.labels) == 1
                else f"{len(code.labels) or 'no'} levels get an input each"
            )
            own += f" (the cap is {MAX_LEVELS})"
            if code.means:
                remarks[format.name] = f" {own}, and {len(code.means.keys):,} enter by their mean target."
            else:
                remarks[format.name] = (
                    f" {own}. The others count as one, as their mean targets predict little."
                )
    return remarks


def far_values(results: TableResults) -> list[list[str]]:
    """Each numeric column's most extreme value, if it is very far from the mean; the farthest first."""
    numbers, far = results.table.features.select_dtypes("number"), []
    for name, column in numbers.items():
        distances = np.abs(Scale.of(column.dropna().to_numpy()).apply(column.to_numpy()))
        far.append((np.nanmax(distances), name, np.nanargmax(distances)))
    by_row: dict[int, list[str]] = {}  # one cell of each, as more would add up to the row itself
    for distance, name, row in sorted(far, reverse=True):
        if distance > FAR:
            value, median = numbers[name].iloc[row], numbers[name].median()
            line = results.table.source_rows[row]
            by_row.setdefault(
                line, [str(name), str(line), rounded(value, beside=median), rounded(median, beside=value)]
            )
    return list(by_row.values())[:10]
