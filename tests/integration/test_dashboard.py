"""The dashboard in headless Chromium. $PARITY_SCREENSHOTS names a folder for a picture of each view."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support.binding import needs_plain_build, parity
from support.browsers import chromium
from support.dashboard import Dashboard
from support.pictures import noisy_frames, write_batches
from support.product import TRACER, run, wait_until

pytestmark = pytest.mark.slow
SMALL = ("--size", "96x64", "--threads", "1")


class Page:
    def __init__(self, browser, dashboard):
        self.browser, self.url, self.daemon = browser, dashboard.url, dashboard.daemon

    def open(self, fragment=""):
        self.browser.get(self.url + fragment)

    def find(self, selector):
        return wait_until(lambda: self.browser.find_elements("css selector", selector))[0]

    def text(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter((node) => node.offsetParent)"
        return self.browser.execute_script(script + ".map((node) => node.innerText).join('\\n')", selector)

    def wait_for(self, selector, pattern):
        return wait_until(lambda: re.search(pattern, self.text(selector)), 120)

    def pixels(self, selector):
        width, data = self.browser.execute_script(
            "const [canvas] = arguments, {width, height} = canvas;"
            "return [width, [...canvas.getContext('2d').getImageData(0, 0, width, height).data]]",
            self.find(selector),
        )
        return np.reshape(data, (-1, width, 4))

    def pointer(self, selector, across, down):
        """Actions that start at those shares of the element's width and height."""
        from selenium.webdriver import ActionChains

        element = self.find(selector)
        x, y = (across - 0.5) * element.size["width"], (down - 0.5) * element.size["height"]
        return ActionChains(self.browser).move_to_element(element).move_by_offset(round(x), round(y))

    def screenshot(self, name):
        if folder := os.environ.get("PARITY_SCREENSHOTS"):
            self.browser.save_screenshot(str(Path(folder) / f"{name}.png"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def page(browser, start_daemon):
    """Any exception, or breach of the content security policy, fails the test."""
    yield Page(browser, Dashboard(start_daemon("--http", "127.0.0.1:0", "--no-state")))
    browser.get("about:blank")
    expected = "Failed to load resource|Failed to fetch|willReadFrequently"  # the last is of Page.pixels
    assert [entry for entry in browser.get_log("browser") if not re.search(expected, entry["message"])] == []


@contextlib.contextmanager
def streaming(daemon, job, *flags):
    command = [TRACER, "--socket", daemon.socket, "--job", job, "--batches", "100000", *SMALL, *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as tracer:
        try:
            yield
        finally:
            tracer.terminate()


def test_a_job_appears_and_converges_while_it_streams(page):
    page.open()
    page.wait_for("h1", "No jobs yet")
    page.screenshot("empty")
    with streaming(page.daemon, "box"):
        page.wait_for("tbody", r"box\s+streaming\s+96 × 64")
        page.screenshot("list")
        page.find("tbody a").click()

        def noise():
            return float(page.wait_for(".figures", r"Noise\s+([\d.]+)%")[1])

        first, first_map = noise(), page.pixels("#noise")
        wait_until(lambda: noise() < 0.7 * first, 120)
        assert page.pixels("#noise").mean() < first_map.mean()
        page.wait_for(".figures", r"\)\s+−0\.(4[5-9]|5[0-5])")
        page.pointer(".u-over", 0.99, 0.5).perform()
        measured, ideal = page.wait_for(".chart + .readout", r"noise ([\d.]+)%\s+ideal ([\d.]+)%").groups()
        assert float(measured) == pytest.approx(float(ideal), rel=0.3)
        page.screenshot("job")


def test_a_bug_is_caught_while_it_streams(page):
    run(TRACER, "--job", "good", *SMALL, env=page.daemon.env)
    page.open("&ref=good&test=bad")
    page.wait_for("#problem", "unknown job 'bad'")
    with streaming(page.daemon, "bad", "--bug"):
        page.wait_for(".badge", "FAIL")
        assert page.text("#problem") == "" and page.find(".region")
        page.wait_for(".chart + .readout", r"Mean −")
        red, _, blue, _ = page.pixels("#heat").mean((0, 1))
        assert blue > red
        page.pointer(".u-over", 0.01, 0.5).perform()
        early = page.wait_for(".chart + .readout", r"(\d+) spp.*?± ([\d.,]+)%")
        page.pointer(".u-over", 0.99, 0.5).perform()
        late = page.wait_for(".chart + .readout", rf"\b(?!{early[1]} )([\d,]+) spp.*?± ([\d.]+)%")
        assert float(late[2]) < float(early[2].replace(",", ""))
        page.screenshot("pair")
        page.wait_for(".lines", r"(?s)how much\s+-\d.*where.*why.*to do")
        page.find("[name=method]").send_keys("regression\t")
        page.wait_for(".lines, .summary", "brightness")


def test_a_furnace_passes_while_it_streams_and_fails_another_value(page):
    with streaming(page.daemon, "oven", "--scene", "furnace"):
        page.open("&job=oven")
        page.wait_for("button", "Judge")
        page.find("button").click()
        page.find("[name=tolerance]").send_keys("2%\t")
        wait_until(lambda: "tolerance" in page.browser.current_url)
        page.wait_for(".badge", "PASS")
        page.screenshot("furnace")
        page.find("[name=expected]").send_keys("0.9\t")
        page.wait_for(".badge", "FAIL")
        page.wait_for(".summary", r"\+11\.\d%")


def test_running_averages_are_named_in_every_view(page, tmp_path):
    frames = np.cumsum(noisy_frames(1, 8, 25000), 0) / np.arange(1, 9)[:, None, None, None]
    page.daemon.ctl("push", "viewer", write_batches(tmp_path / "viewer", frames))
    page.open()
    page.wait_for("tbody", r"running averages.*\s2\d,\d{3}\s")
    page.screenshot("running-list")
    for view in ("job", "test"):
        page.open(f"&{view}=viewer")
        page.wait_for(".warnings", "running averages")
        page.screenshot(f"running-{view}")


def test_a_region_has_its_own_figure_beside_its_clearest_cells(page, tmp_path):
    frame = np.ones((32, 48, 3))
    frame[:8, :8], frame[:8, 8:16] = 0.6, 0.9
    page.daemon.ctl("push", "corner", write_batches(tmp_path / "corner", [frame] * 4))
    page.open("&test=corner&method=block")
    page.wait_for("tbody", r"16 × 8\s+[RGB]\s+−25%\s+−40%")
    page.screenshot("region")


@pytest.fixture
def flat_pair(page, tmp_path):
    """Without noise: 0.25 everywhere, and the same with a red block at the top right."""
    frame = np.full((16, 24, 3), 0.25)
    page.daemon.ctl("push", "flat", write_batches(tmp_path / "flat", [frame] * 4))
    frame[:8, 16:, 0] = 0.5
    page.daemon.ctl("push", "spot", write_batches(tmp_path / "spot", [frame] * 4))


def test_the_picture_follows_the_exposure_and_the_pointer(page, flat_pair):
    page.open("&job=spot")
    page.wait_for(".warnings", "equal to an earlier one: 3")
    assert page.pixels("#picture")[[0, 15], 23, :3].tolist() == [[188, 137, 137], [137, 137, 137]]
    page.find("#exposure").send_keys("\ue014" * 2)  # the right arrow
    assert page.text("output") == "+1 EV" and page.pixels("#picture")[0, 23, :3].tolist() == [255, 188, 188]
    page.pointer("#picture", 20.5 / 24, 2.5 / 16).perform()
    page.wait_for(".readout", r"\(20, 2\)\s+RGB 0.5000\s+0.2500\s+0.2500\s+noise 0%")


def test_the_wipe_and_the_heat_map_follow_the_pointer(page, flat_pair):
    page.open("&ref=flat&test=spot&method=block")
    page.wait_for(".badge", "FAIL")
    assert [page.pixels(f"#{side}-picture")[0, 23, 0] for side in ("ref", "test")] == [137, 188]
    assert np.argwhere(page.pixels("#heat")[..., 0] == 255).tolist() == [[0, 2]]
    page.pointer("#heat", 0.9, 0.3).perform()
    page.wait_for(
        ".readout", r"\(16, 0\)\s+z 2500.00\s+0.00\s+0.00\s+Δ \+100%"
    )  # 0.25 over the floor of 1e-4
    page.pointer(".wipe", 0.5, 0.5).click_and_hold().move_by_offset(
        -page.find(".wipe").size["width"] // 4, 0
    ).release().perform()
    clip = page.find(".wiped").value_of_css_property("clip-path")
    assert float(re.search(r"([\d.]+)%", clip)[1]) == pytest.approx(25, abs=2)


def test_a_verdict_does_not_outlive_its_job_or_its_daemon(page, flat_pair):
    page.open("&test=flat&expected=0.25&method=block")
    page.wait_for(".badge", "PASS")
    page.daemon.ctl("drop", "flat")
    page.wait_for(".badge", "NO VERDICT")
    page.daemon.stop()
    page.wait_for("#problem", "does not answer")


@pytest.mark.parametrize("view", ["&job=new", "&test=new", "&ref=new&test=new"])
def test_one_push_can_be_shown(page, tmp_path, view):
    page.daemon.ctl("push", "new", write_batches(tmp_path / "new", noisy_frames(1, 1)))
    page.open(view)
    page.wait_for("#connection", "live")
    assert not page.pixels("#noise, #heat").any() and page.pixels("#picture, #test-picture").all()


def test_without_the_token_it_says_how_to_get_one(page, flat_pair):
    page.browser.get(page.url.partition("#")[0])
    page.wait_for("#problem", "parityctl dashboard")
    assert "spot" not in page.browser.page_source


def test_names_stay_text(page, flat_pair):
    page.open("&ref=flat&test=<img src=x id=planted>")
    page.wait_for("#problem", "<img src=x id=planted>")
    assert page.text("#place") == "flat vs <img src=x id=planted>"
    assert page.browser.find_elements("css selector", "#planted") == []


@needs_plain_build
def test_a_layers_figures_bear_its_name_and_are_absolute_near_zero(page):
    rng = np.random.default_rng(0)
    with parity.connect(page.daemon.socket) as client:
        for job, tilt in {"ref": 0, "test": 0.02}.items():
            slope = np.zeros((32, 48, 2))
            slope[8:16, 16:32, 1] = tilt
            for _ in range(12):
                layers = {"Combined": rng.normal(0.5, 0.01, (32, 48, 3)), "<b>slope": rng.normal(slope, 0.01)}
                client.push(job, layers, channel_names={"<b>slope": ["du", "dv"]})
    page.open("&ref=ref&test=test")
    page.wait_for("h2", "block in <b>slope: du, dv")
    page.wait_for("tbody", r"\(16, 8\)\s+16 × 8\s+dv in <b>slope\s+\+0\.0(19|2)")
    assert "%" not in page.text("tbody") and "Whole-picture" not in page.text("h2")
    page.screenshot("layers")
    page.open("&ref=ref&test=test&layer=Combined")
    page.wait_for(".badge", "(?i)pass")
    page.wait_for("h2", "Whole-picture")
    page.screenshot("main-layer")
    page.open("&ref=ref&test=test&layer=<b>slope&layer=Combined")
    page.wait_for(".badge", "(?i)fail")
