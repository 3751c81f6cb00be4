"""What happened in training, in a sentence or two."""

from collections.abc import Sequence

from ...modular.history import GENERALIZING, History
from ..words import listed, share


def story_of(histories: Sequence[History]) -> str:
    """Of one run, or of several that took the same course."""
    it, its = ("It", "its") if len(histories) == 1 else ("They", "their")
    memorized, grokked = ([getattr(x, name) for x in histories] for name in ("memorized_at", "grokked_at"))
    ends = f"{listed(share(x.test_accuracy[-1]) for x in histories)} of the other pairs right"
    regime = histories[0].regime
    if regime not in GENERALIZING:
        learned = (
            f"memorized {its} training pairs"
            if regime == "memorizes"
            else f"ended without fitting even {its} training pairs"
        )
        return f"{it} {learned}, and got {ends}."
    if None in memorized + grokked:
        return f"{it} {'grokked' if regime == 'groks' else 'generalized'} in part, and ended with {ends}."
    when = f"epoch{'s' * (len(histories) > 1)} {listed(f'{x:,.0f}' for x in grokked)}"
    text = f"{it} knew {its} training pairs by epoch {max(memorized):,.0f}, and"
    if regime == "groks":
        return f"{text} got the others right only at {when}. That late leap is called grokking."
    return f"{text} the others by {when}, without the long delay that is called grokking."
