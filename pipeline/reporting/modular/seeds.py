"""The opening of the pipeline's page: what grokking is, and the seeds of one recipe side by side."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ...modular.history import History
from ..figures.grokking import accuracies_side_by_side
from ..figures.style import Gallery
from ..record import Presented, Record
from ..report import Block, DataTable, Finding
from ..words import listed, loss, or_dash, share
from .story import story_of

SEEDS, LEAD = "modular-", "grokking"
LOSSES = {
    "Original": "original",
    "Key frequencies only": "restricted",
    "Random frequencies": "random_frequencies",
    "MLP hand-coded": "hybrid_mlp",
    "Everything hand-coded": "hybrid",
}


def opening(seeds: Mapping[str, Presented], gallery: Gallery) -> tuple[list[Finding], list[Block]]:
    """The page's answer, and the blocks that compare the seeds."""
    records = {name: study.record for name, study in seeds.items()}
    curves: dict[str, Any] = {name: record.curves[0] for name, record in records.items()}
    histories = {name: History(**own) for name, own in curves.items()}
    first, by_regime = next(iter(seeds.values())), defaultdict(list)
    for name, history in histories.items():
        by_regime[history.regime].append(name)
    stories = [
        f"{listed(names)}: " * (len(by_regime) > 1) + story_of([histories[name] for name in names])
        for names in by_regime.values()
    ]
    model = "MLP" if first.record.tags["architecture"] == "mlp" else "transformer"
    who = f"{len(seeds)} small {model}s were" if len(seeds) > 1 else f"one small {model} was"
    fraction = first.record.parameters["task"]["train_fraction"]
    answer = [
        Finding(
            "A neural network can memorize its examples, seem stuck for a long time, and then suddenly "
            f"work out the rule. Here {who} shown {fraction:.0%} of the pairs of "
            f"{first.record.tags['formula']}. " + " ".join(stories),
            [LEAD],
        ),
        *(
            Finding(f"Look inside the first, {first.report.name}. " * (len(seeds) > 1) + x.text, x.evidence)
            for x in first.report.answer[1:]
        ),
    ]
    caption = (
        "The seed sets the first weights, and which pairs are for training. An epoch is one pass over those."
    )
    picture = gallery.add(LEAD, accuracies_side_by_side(histories), caption)
    return answer, [picture, _facts(records), _losses(records)]


def _facts(records: Mapping[str, Record]) -> DataTable:
    rows = [
        [
            name,
            *(or_dash(record.metrics[key], ",.0f") for key in ("memorized_at", "grokked_at", "epochs")),
            share(record.metrics["test_accuracy"]),
            record.tags["key_representations"],
            record.tags["algorithm"],
        ]
        for name, record in records.items()
    ]
    header = [
        "Model",
        "Memorized at",
        "Generalized at",
        "Stopped at",
        "Test pairs right",
        "Key frequencies",
        "Route",
    ]
    return DataTable(
        "seeds",
        "The epochs at which 99% of the training and of the test pairs were right, and what was found.",
        header,
        rows,
    )


def _losses(records: Mapping[str, Record]) -> DataTable:
    rows = [
        [name, side, *(loss(record.metrics.get(f"{key}_{side}_loss")) for key in LOSSES.values())]
        for name, record in records.items()
        for side in ("train", "test")
    ]
    caption = (
        "The loss of each model, as in the thesis's tables 5.1 and 5.2. Lower is better; a dash means that "
        "there was nothing to measure."
    )
    return DataTable("losses", caption, ["Model", "Pairs", *LOSSES], rows)
