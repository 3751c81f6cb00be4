"""Nothing that glassnet did not write is overwritten, and nothing appears in part."""

import errno
import subprocess
from pathlib import Path

import pytest

from glassnet.cli.output_folder import replacing
from glassnet.errors import GlassnetError
from glassnet.files import whole_file, write_text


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
