"""Headless Chromium."""

import os
import shutil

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


@pytest.fixture
def read_page(browser):
    """A report's text, once it has shown whole, without errors, at a laptop's width and at a phone's."""

    def read(path):
        for width in 1280, 375:
            screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            browser.get_log("browser")
            browser.get(path.resolve().as_uri())
            browser.execute_script("document.querySelectorAll('details').forEach(x => x.open = true)")
            assert browser.execute_script("return document.documentElement.scrollWidth") <= width
            pictures = browser.execute_script("return [...document.images].map(x => x.naturalWidth)")
            assert min(pictures) > 300
            assert browser.execute_script("return document.scripts.length") == 0
            assert browser.get_log("browser") == []
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        return browser.execute_script("return document.body.innerText")

    return read
