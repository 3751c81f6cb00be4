"""Fill the folder that `--out` names, without touching anything that glassnet did not write."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..base.errors import GlassnetError
from ..base.files import digest_files, files_under, read_json, write_json
from ..studies.kinds import compute, run_step
from ..studies.study import PAGE, Study
from .pages.layout import write_page
from .record import RECORD, ROWS_PAGE, SUMMARY
from .report import Report

MANIFEST, LOCK = ".glassnet-files.json", "glassnet.lock"
# Where glassnet writes, or release 0.1.0 did. Folders below these are the user's.
WRITTEN = [PAGE, ROWS_PAGE, SUMMARY, RECORD, "story.json", "figures/[!.]*", "downloads/[!.]*"]

Manifest = list[tuple[str, str]]  # each file's path inside the folder, and its digest


def run_into_folder(study: Study) -> Report:
    """Every step of a study that stands alone, and its page."""
    compute(study)
    report = run_step(study, "present")
    write_page(study.page, report)
    return report


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block finishes, its files take the place of glassnet's earlier ones."""
    if out.exists() and not out.is_dir():
        raise GlassnetError(f"{out} is a file; give --out a folder")
    _remove_abandoned_drafts(out)
    _own_files(out)  # refuse before the work, not after it
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as draft, FileLock(Path(draft, LOCK)):
            (files := Path(draft, "files")).mkdir()
            yield files
            _swap_in(files, out)
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()


def _remove_abandoned_drafts(out: Path) -> None:
    """A killed run leaves its draft, with a copy of the table. One that still runs holds its lock."""
    for draft in out.glob(".draft-*/"):
        if (draft / LOCK).exists() or (draft / "results").is_dir():
            with suppress(Timeout):
                with FileLock(draft / LOCK, timeout=0):
                    pass
                shutil.rmtree(draft)


def _listed(files: list[Path], folder: Path) -> Manifest:
    return [(file.relative_to(folder).as_posix(), digest_files([file])) for file in files]


def _swap_in(draft: Path, out: Path) -> None:
    old, new = _own_files(out), _listed(files_under(draft), draft)
    write_json(out / MANIFEST, old + new)  # both, in case this is interrupted
    for name, _ in old:
        (out / name).unlink()
    for name, _ in new:
        (out / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(out / name)
    write_json(out / MANIFEST, new)


def _own_files(out: Path) -> Manifest:
    """The files in glassnet's places. One that the user added or edited is refused."""
    written = []
    with suppress(FileNotFoundError, ValueError):
        written = read_json(out / MANIFEST)
    found = _listed([file for place in WRITTEN for file in out.glob(place) if file.is_file()], out)
    names = [Path(name).name for name, _ in found]
    for name, digest in found:
        # Release 0.1.0 listed bare digests, which cannot tell a file from its copy in another place.
        if [name, digest] not in written and (digest not in written or names.count(Path(name).name) > 1):
            raise GlassnetError(
                f"{out / name} was not written by glassnet, or was edited since; "
                "move it, or choose another --out"
            )
    return found
