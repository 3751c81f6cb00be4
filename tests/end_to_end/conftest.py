"""One workspace, made by the built wheel, in a path with spaces, for a user with no git identity."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from glassnet.base.workspace import SHIPPED as ROOT


@dataclass
class Workspace:
    folder: Path
    environment: dict[str, str]

    def run(self, command, succeeds=True):
        result = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.folder,
            env=self.environment,
            text=True,
            timeout=400,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        assert "Traceback" not in result.stdout
        return result.stdout

    def repro(self, command="dvc repro"):
        """The stages that ran."""
        return set(re.findall(r"Running stage '(.+)':", self.run(command)))

    @contextmanager
    def edited(self, name, old, new):
        file = self.folder / name
        before = file.read_text()
        assert old in before
        file.write_text(before.replace(old, new, 1))
        try:
            yield
        finally:
            file.write_text(before)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Where the wheel is installed. It comes before the checkout on the path of every command."""
    site = tmp_path_factory.mktemp("site")
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True)
    return site


@pytest.fixture(scope="session")
def workspace(site, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "XDG_"))}
    environment |= {
        "HOME": str(home),
        "PYTHONPATH": str(site),
        "PATH": f"{site / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    Workspace(home, environment).run("glassnet init 'my study'")
    workspace = Workspace(home / "my study", environment)

    params = workspace.folder / "params.yaml"
    small = params.read_text().replace("preset: default", "preset: small").replace("[0, 1, 2]", "[0]")
    small = re.sub(r"transformers:\n(  .*\n)+", "transformers: {}\n", small)
    params.write_text(re.sub(r"  (separable|curved_\w+|scalar_autograd):\n(    .*\n)+", "", small))
    workspace.run("dvc repro && git add . && git commit --message='Run the small preset'")
    return workspace
