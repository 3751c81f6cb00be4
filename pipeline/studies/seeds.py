"""The seeds of a study's repeated splits."""

import numpy as np


def split_seeds(seed: int, count: int) -> list[int]:
    """The study's own, then unrelated ones: counting up would let seeds 0 and 1 share nearly every split."""
    return [seed, *np.random.SeedSequence(seed).generate_state(count - 1).tolist()]
