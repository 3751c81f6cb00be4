"""Nothing that glassnet did not write is overwritten, and nothing appears in part."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest

from glassnet.base.errors import GlassnetError
from glassnet.base.files import digest_files, whole_file, write_json, write_text
from glassnet.reporting.output_folder import MANIFEST, replacing


def write(out, files):
    with replacing(out) as draft:
        for name, text in files.items():
            write_text(draft / name, text)


def contents(folder):
    return {str(x.relative_to(folder)): x.read_text() for x in folder.rglob("[!.]*") if x.is_file()}


def test_a_second_run_replaces_the_first_and_leaves_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, {"report.html": "first", "figures/old.png": "first"})
    write(tmp_path, {"report.html": "second", "figures/new.png": "second"})
    assert contents(tmp_path) == {"notes.txt": "mine", "report.html": "second", "figures/new.png": "second"}


@pytest.mark.parametrize("name", ["report.html", "summary.json", "figures/mine.png"])
def test_a_file_that_the_user_wrote_or_edited_is_kept(tmp_path, name):
    write(tmp_path, {"report.html": "first"})
    write_text(tmp_path / name, "mine")
    with pytest.raises(GlassnetError, match="not written by glassnet"):
        write(tmp_path, {name: "second"})
    assert (tmp_path / name).read_text() == "mine"


def test_copies_that_the_user_keeps_survive(tmp_path):
    write(tmp_path, {"report.html": "first", "downloads/model": "first"})
    write_text(tmp_path / "downloads/keep/model", "first")
    write(tmp_path, {"downloads/model": "second", "report.html": "first"})
    assert contents(tmp_path / "downloads") == {"model": "second", "keep/model": "first"}

    write_text(tmp_path / "downloads/report.html", "first")
    with pytest.raises(GlassnetError, match=r"downloads.report\.html was not written by glassnet"):
        write(tmp_path, {"report.html": "third"})


def test_a_folder_that_release_0_1_0_filled_is_used_again(tmp_path):
    write_text(tmp_path / "figures/a.png", "first")
    write_json(tmp_path / MANIFEST, [digest_files([tmp_path / "figures/a.png"])])
    write(tmp_path, {"report.html": "second"})
    assert contents(tmp_path) == {"report.html": "second"}


def test_the_next_run_removes_a_killed_runs_draft_but_not_a_live_ones(tmp_path):
    program = (
        "import os, pathlib; from glassnet.reporting.output_folder import replacing\n"
        "with replacing(pathlib.Path()) as draft: (draft / 'rows').write_text('private'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=False)
    assert list(tmp_path.rglob("rows"))
    with replacing(tmp_path) as live:
        write_text(live / "report.html", "last")
        write(tmp_path, {"report.html": "meanwhile"})
    assert {x.name for x in tmp_path.rglob("*")} == {MANIFEST, "report.html"}
    assert contents(tmp_path) == {"report.html": "last"}


@pytest.mark.parametrize("writing", [replacing, lambda folder: whole_file(folder / "report.html")])
def test_a_full_disk_leaves_the_earlier_output_whole(tmp_path, writing):
    write(tmp_path, {"report.html": "first"})
    before = set(tmp_path.iterdir())
    with pytest.raises(OSError, match="No space"), writing(tmp_path) as draft:
        (draft / "report.html" if draft.is_dir() else draft).write_text("sec")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (set(tmp_path.iterdir()), contents(tmp_path)) == (before, {"report.html": "first"})


def test_init_refuses_to_overwrite(glassnet):
    write_text(Path("study/params.yaml"), "mine")
    with pytest.raises(SystemExit, match=r"params\.yaml already exists"):
        glassnet("init", "study")
    assert contents(Path("study")) == {"params.yaml": "mine"}


def test_a_git_identity_set_after_init_wins_over_the_stand_in(glassnet, folder, monkeypatch):
    for variable in "HOME", "XDG_CONFIG_HOME":
        monkeypatch.setenv(variable, str(folder))
    glassnet("init", "study")
    (folder / ".gitconfig").write_text("[user]\nname = set later\n")
    assert subprocess.check_output(["git", "-C", "study", "config", "user.name"], text=True) == "set later\n"
