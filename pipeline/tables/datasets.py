"""Built-in data sets."""

import pandas as pd
from faraway.datasets import fat

BODY_FAT_TARGET = "body fat brozek"
# The source's siri, density and free are left out: each is computed from the target's own measurement.
BODY_FAT_FEATURES = [
    *("age", "weight", "height", "adiposity", "neck", "chest", "abdomen"),
    *("hip", "thigh", "knee", "ankle", "biceps", "forearm", "wrist"),
]


def body_fat() -> pd.DataFrame:
    """Penrose, Nelson and Fisher's measurements of 252 men, for non-commercial use. The target is last."""
    renamed = fat.load().rename(
        columns={"adipos": "adiposity", "abdom": "abdomen", "brozek": BODY_FAT_TARGET}
    )
    return renamed[[*BODY_FAT_FEATURES, BODY_FAT_TARGET]]
