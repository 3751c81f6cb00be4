"""Where the project's files are, in a checkout and in an installed package."""

import os
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1]
# A wheel carries conf/, stages/ and the DVC files inside the package; a checkout has them beside it.
SHIPPED = LIBRARY / "workspace" if (LIBRARY / "workspace").is_dir() else LIBRARY.parent
# What a workspace holds beside its copy of the library.
WORKSPACE = [
    "stages",
    "conf",
    "data/raw/README.md",
    "data/settings",
    "dvc.yaml",
    "params.yaml",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitignore",
]


def find_workspace() -> Path | None:
    """The glassnet workspace that holds the current folder, if any."""
    marks = ("params.yaml", "conf/config.yaml", "stages/configure.py", "pipeline/cli/main.py")
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((folder for folder in folders if all((folder / mark).is_file() for mark in marks)), None)


def home() -> Path:
    """Where the MLflow store and unfinished trainings are kept.

    A queued DVC experiment runs in a copy that is later deleted; DVC_ROOT names the original.
    """
    return Path(os.environ.get("DVC_ROOT") or find_workspace() or Path.cwd()).resolve()


def state_folder(name: str) -> Path:
    folder = home() / ".glassnet" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
