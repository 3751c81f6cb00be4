"""The entry point."""

import os
import sys
from importlib import import_module

from ..base.process import plain_messages, start_program, stay_offline
from ..base.workspace import LIBRARY, find_workspace
from .arguments import parse


def main() -> None:
    start_program()
    stay_offline()
    command, arguments = parse(sys.argv[1:])
    workspace = find_workspace()
    if command != "init" and workspace and workspace / "pipeline" != LIBRARY:
        # A workspace has its own copy of the library, which matches its conf/ and which `dvc repro` runs.
        sys.path.insert(0, str(workspace))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(workspace), os.getenv("PYTHONPATH")]))
        import_module("pipeline.cli.main").main()
        return
    with plain_messages():
        import_module(".single_study" if "kind" in arguments else f".{command}", __package__).run(**arguments)
