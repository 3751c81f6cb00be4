"""The manual's examples run, in a copy of the small workspace, and its links lead somewhere."""

import re
import shutil
from dataclasses import replace

import pytest
from omegaconf import OmegaConf

from glassnet.base.workspace import SHIPPED as ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?<!-->\n)^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.xdist_group("workspace")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, workspace, tmp_path):
    copy = replace(workspace, folder=shutil.copytree(workspace.folder, tmp_path / "copy"))
    params = copy.folder / "params.yaml"
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "yaml":
            OmegaConf.save(OmegaConf.merge(OmegaConf.load(params), OmegaConf.create(code)), params)
        else:
            output = copy.run(f"python - <<'END'\n{code}END" if language == "python" else code)
            assert "error:" not in output.lower()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
