"""Built-in data sets."""

import shutil
from pathlib import Path

import pandas as pd
from faraway.datasets import fat

from ..base.files import whole_file
from ..base.workspace import home
from .workbook import write_workbook

BODY_FAT_FILE = Path("data/raw/body-fat.xlsx")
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


def provide_body_fat() -> None:
    """Write the workbook that the chapter reads. Once it exists it is the user's, who may correct it."""
    if BODY_FAT_FILE.exists():
        return
    if (users := home() / BODY_FAT_FILE).exists():  # a queued experiment runs in a copy of the project
        with whole_file(BODY_FAT_FILE) as draft:
            shutil.copyfile(users, draft)
    else:
        write_workbook(BODY_FAT_FILE, {"body fat": body_fat()})
