"""What DVC's stages run, as `python -m stages.NAME` from the root of the project."""

import sys
from importlib.util import find_spec

from pipeline.base.process import start_program

# DVC calls whichever `python` comes first on the PATH, even when it was itself started from .venv.
if find_spec("hydra") is None:
    sys.exit(f"error: {sys.executable} lacks glassnet's packages; run `source .venv/bin/activate` first")
start_program()
