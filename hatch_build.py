"""Ship the project under the single name `glassnet`, so no generic name lands in site-packages."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# An editable install would freeze copied files, so it gets a pointer to the checkout instead.
POINTER = """\
import importlib.util
import sys

spec = importlib.util.spec_from_file_location("glassnet", {init!r})
sys.modules["glassnet"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["glassnet"])
"""


class GlassnetLayout(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if version == "editable":
            self.scratch = tempfile.TemporaryDirectory()
            pointer = Path(self.scratch.name, "glassnet.py")
            pointer.write_text(POINTER.format(init=str(root / "pipeline" / "__init__.py")), encoding="utf-8")
            build_data["force_include_editable"] = {str(pointer): "glassnet.py"}
        else:
            shipped = runpy.run_path(str(root / "pipeline/base/workspace.py"))["WORKSPACE"]
            places = {"pipeline": "glassnet"} | {name: f"glassnet/workspace/{name}" for name in shipped}
            build_data["force_include"] = {str(root / name): place for name, place in places.items()}
