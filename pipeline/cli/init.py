"""glassnet init"""

import shlex
import shutil
import subprocess
from pathlib import Path

from ..errors import GlassnetError
from ..files import whole_file
from ..workspace import LIBRARY, SHIPPED, WORKSPACE, source_files

# For the first commit, which `dvc exp` needs, when git does not know who the user is.
STAND_IN = ["-c", "user.name=glassnet init", "-c", "user.email=glassnet@localhost"]


def run(folder: Path) -> None:
    if shutil.which("git") is None:
        raise GlassnetError("DVC needs git, which is not installed")
    shipped = [file for name in WORKSPACE for file in source_files(SHIPPED / name)]
    sources = {file.relative_to(SHIPPED): file for file in shipped}
    sources |= {"pipeline" / x.relative_to(LIBRARY): x for x in source_files(LIBRARY) if x not in shipped}
    for name, source in sources.items():
        place = folder / name
        if place.is_symlink() or (place.exists() and place.read_bytes() != source.read_bytes()):
            raise GlassnetError(f"{place} already exists; choose a new or empty folder")
    for name, source in sources.items():
        with whole_file(folder / name) as draft:
            shutil.copyfile(source, draft)

    if not (folder / ".git").exists():
        known = _git(folder, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT").returncode == 0
        commit = [*([] if known else STAND_IN), "commit", "--message=Start a glassnet workspace"]
        for command in ["init"], ["add", "--force", *map(str, sources)], commit:
            if (git := _git(folder, *command)).returncode:
                raise GlassnetError(f"git failed in {folder}: {git.stderr.strip()}")
    print(f"The workspace is ready. Next:\n  cd {shlex.quote(str(folder))}\n  dvc repro")


def _git(folder: Path, *words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True, check=False)
