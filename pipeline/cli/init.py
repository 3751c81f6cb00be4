"""glassnet init"""

import shlex
import shutil
import subprocess
from pathlib import Path

from ..base.errors import GlassnetError
from ..base.files import files_under, whole_file
from ..base.workspace import LIBRARY, SHIPPED, WORKSPACE

# `dvc exp` commits, and so needs a name. The include lets one that the user sets later win over it.
STAND_IN = """\
[user]
    name = glassnet workspace
    email = glassnet@localhost
[include]
    path = ~/.gitconfig
"""


def run(folder: Path) -> None:
    if shutil.which("git") is None:
        raise GlassnetError("DVC needs git, which is not installed")
    shipped = [file for name in WORKSPACE for file in files_under(SHIPPED / name)]
    sources = {file.relative_to(SHIPPED): file for file in shipped}
    sources |= {"pipeline" / x.relative_to(LIBRARY): x for x in files_under(LIBRARY) if x not in shipped}
    for name, source in sources.items():
        place = folder / name
        if place.is_symlink() or (place.exists() and place.read_bytes() != source.read_bytes()):
            raise GlassnetError(f"{place} already exists; choose a new or empty folder")
    for name, source in sources.items():
        with whole_file(folder / name) as draft:
            shutil.copyfile(source, draft)

    if not (folder / ".git").exists():
        _start_repository(folder, [str(name) for name in sources])
    print(f"The workspace is ready. Next:\n  cd {shlex.quote(str(folder))}\n  dvc repro")


def _start_repository(folder: Path, files: list[str]) -> None:
    def git(*words: str, must_succeed: bool = True) -> bool:
        result = subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode and must_succeed:
            raise GlassnetError(f"git failed in {folder}: {result.stderr.strip()}")
        return not result.returncode

    git("init")
    if not all(git("config", f"user.{key}", must_succeed=False) for key in ("name", "email")):
        with (folder / ".git/config").open("a", encoding="utf-8") as config:
            config.write(STAND_IN)
    git("add", "--force", *files)
    git("commit", "--message=Start a glassnet workspace")
