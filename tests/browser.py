"""Headless Chromium."""

import os
import shutil
from urllib.parse import unquote

import pytest

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
    "disable-sync"
)


@pytest.fixture(scope="session")
def browser():
    from selenium import webdriver

    chromium, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


LAPTOP, PHONE = 1280, 390
FAULTS = """
const all = (query) => [...document.querySelectorAll(query)];
const ids = all("[id]").map((x) => x.id);
return {
  "wider than the screen": document.documentElement.scrollWidth > innerWidth,
  "scrolls sideways": all(".scroll").filter((x) => x.scrollWidth > x.clientWidth + 1).length,
  "pictures that do not show": all("img").filter((x) => x.naturalWidth < 300 || !x.alt).length,
  "anchors used twice": ids.filter((id, place) => ids.indexOf(id) != place),
  "links to no anchor": all("a[href^='#']").map((x) => x.hash.slice(1)).filter((x) => !ids.includes(x)),
  "claims and findings with no evidence": all(".claims tbody tr, .findings li")
    .filter((x) => !x.querySelector("a")).map((x) => x.innerText),
  "scripts of others": document.scripts.length > 1,
};
"""


@pytest.fixture
def open_page(browser):
    """Shows a page from its file, at some width. Nothing may have gone wrong in it by the test's end."""

    def show(path, width=LAPTOP):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(path.resolve().as_uri())
        assert {name: x for name, x in browser.execute_script(FAULTS).items() if x} == {}
        return browser

    browser.get("about:blank")
    browser.get_log("browser")
    yield show
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert browser.get_log("browser") == []


@pytest.fixture
def read_page(open_page):
    """A page's text, once it has shown whole at both widths, with links that lead somewhere."""

    def read(path):
        open_page(path, PHONE)
        page = open_page(path)
        links = page.execute_script("return [...document.links].map((x) => x.getAttribute('href'))")
        assert [x for x in links if x[0] != "#" and not (path.parent / unquote(x)).is_file()] == []
        return page.execute_script("return document.body.innerText")

    return read
