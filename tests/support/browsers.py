"""Headless Chromium and Firefox. $PARITY_SCREENSHOTS names a folder for the pictures that tests take."""

import contextlib
import os
import shutil
from pathlib import Path

import pytest

from support.product import ROOT


def _webdriver():
    return pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")


@contextlib.contextmanager
def chromium(profile, size=(1440, 1000)):
    webdriver = _webdriver()
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    for flag in (*flags.split(), "disable-component-update", f"user-data-dir={profile}"):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size={},{}".format(*size))
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options) as browser:
        yield browser


@contextlib.contextmanager
def firefox(profile, size=(1440, 1000)):
    webdriver = _webdriver()
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which(ROOT / ".tools/geckodriver/bin/geckodriver") or shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("needs firefox-esr, and `scripts/conda-tool geckodriver 0.37`")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    for word in ("-headless", "-profile", str(profile)):
        options.add_argument(word)
    # Left to itself it fetches settings and updates. Loopback needs no names.
    options.set_preference("network.dns.disabled", True)
    service = webdriver.firefox.service.Service(str(driver), log_path=os.devnull)
    with webdriver.Firefox(service=service, options=options) as browser:
        browser.set_window_size(*size)
        yield browser


def open_in_frame(browser, page, width, height=800):
    """Enters a frame that holds the file `page`, since no browser's window gets as narrow as a phone."""
    outer = page.with_name("frame.html")
    outer.write_text(
        f'<body style="margin:0"><iframe src="{page.name}" width={width} height={height} frameborder=0>'
    )
    browser.get(outer.as_uri())
    browser.switch_to.frame(0)


def screenshot(browser, name):
    if folder := os.environ.get("PARITY_SCREENSHOTS"):
        browser.save_screenshot(str(Path(folder) / f"{name}-{browser.name}.png"))
