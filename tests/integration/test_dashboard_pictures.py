"""The dashboard in browsers: its pictures, maps and layers, and how it is laid out and steered."""

import contextlib

import numpy as np
import pytest
from support.binding import needs_plain_build, parity
from support.page import BADGE, DOWN, LEFT, RIGHT, SHIFT, TAB, page_fixture  # noqa: F401
from support.pictures import noisy_frames
from support.product import wait_until

pytestmark = [pytest.mark.slow, needs_plain_build]


@pytest.fixture
def flat_pair(page):
    """Without noise: 0.25 everywhere, and the same with a red block at the top right."""
    frame = np.full((16, 24, 3), 0.25)
    page.push("flat", [frame] * 4)
    frame[:8, 16:, 0] = 0.5
    page.push("spot", [frame] * 4)


@pytest.fixture
def layered_pair(page):
    """The test's slope is tilted in one place, and its fifth band is a tenth too bright."""
    rng = np.random.default_rng(0)
    for job, error in {"ref": 0, "test": 1}.items():
        slope = np.zeros((32, 48, 2))
        slope[8:16, 16:32, 1] = 0.02 * error
        truth = {"Combined": np.full((32, 48, 3), 0.5), "<b>slope": slope, "Mist": np.full((32, 48), 30000.0)}
        truth["bands"] = np.ones((32, 48, 5)) * [1, 2, 3, 4, 5 + 0.5 * error]
        frames = [{name: rng.normal(mean, 0.01) for name, mean in truth.items()} for _ in range(12)]
        page.push(job, frames, channel_names={"<b>slope": ["du", "dv"]})


def test_a_picture_of_any_brightness_or_shape_can_be_seen(page):
    ramp = np.linspace(0.5, 1.5, 48)[:, None] * np.ones((32, 48, 3))
    sunny = 0.2 * ramp
    sunny[:2, :2] = 1e6
    jobs = {"bright": 3e4 * ramp, "faint": 3e-8 * ramp, "sunny": sunny, "signed": ramp - 1}
    jobs["thin"] = np.linspace(0.1, 0.3, 1920)[:, None] * np.ones((1, 1920, 3))
    for job, frame in jobs.items():
        page.push(job, [frame])
        page.open(f"&job={job}")
        row = page.pixels("#picture")[-1, :, 0]
        assert 30 < np.median(row) < 220 and row[-1] > row[0] + 30, job
        assert page.frame_of("#picture").size["height"] > 20
        assert not page.pixels("#noise").any()  # one push shows none


def test_a_job_with_only_nan_has_no_picture(page):
    with contextlib.suppress(parity.Error):
        page.push("job", [np.full((8, 8, 3), np.nan)])
    for view in ("job", "test"):
        page.open(f"&{view}=job")
        page.wait_for(".message", "job has no finite push")
        page.find(".frame").send_keys(RIGHT)
        assert not page.find_all("#picture, #test-picture") and "0.000" not in page.text("main")
    page.wait_for(BADGE, "FAIL")


def test_values_are_read_by_pointer_and_by_keys(page, flat_pair):
    page.open("&job=spot")
    page.wait_for(".warnings", "repeated by 3 of the pushes")
    assert page.pixels("#picture")[[0, 15], 23, :3].tolist() == [[188, 137, 137], [137, 137, 137]]
    page.find("#exposure").send_keys(RIGHT * 2)
    assert page.text("#stops") == "+1 EV" and page.pixels("#picture")[0, 23, :3].tolist() == [255, 188, 188]
    page.press(TAB * 4)
    page.press(SHIFT + RIGHT)
    page.press(DOWN + LEFT)
    page.wait_for(".readout", r"\(19, 9\)\s+0.2500\s+0.2500\s+0.2500")
    page.pointer(page.frame_of("#picture"), 20.5 / 24, 2.5 / 16).perform()
    page.wait_for(".readout", r"\(20, 2\)\s+0.5000\s+0.2500\s+0.2500\s+noise 0%")

    page.open("&ref=flat&test=spot&method=block")
    page.wait_for(BADGE, "FAIL")
    assert [page.pixels(f"#{side}-picture")[0, 23, 0] for side in ("ref", "test")] == [137, 188]
    assert np.argwhere(page.pixels("#z")[..., 0] == 255).tolist() == [[0, 2]]
    page.pointer(page.frame_of("#z"), 0.9, 0.3).perform()
    # 0.25 over the floor of 1e-4
    page.wait_for(".readout", r"\(16, 0\)\s+z 2500.00\s+0.00\s+0.00\s+difference\s+\+100%")


def test_exposure_wipe_zoom_and_focus_outlive_a_change(page, flat_pair):
    page.open("&ref=flat&test=spot")
    page.wait_for(BADGE, "FAIL")
    page.find("#exposure").send_keys(RIGHT * 2)
    width = page.frame_of("#test-picture").size["width"]
    page.pointer(page.find(".divider")).click_and_hold().move_by_offset(-width // 4, 0).release().perform()
    page.click("[name=in]")

    def view():
        return page.text(".toolbar output"), page.find(".wiped").value_of_css_property("clip-path")

    before = view()
    assert before[0] == "+1 EV\n2×" and "25%" in before[1]
    page.type("[name=tolerance]", "5%")
    page.click("[name=paired]")
    page.wait_for("#verdict", "no pair indices")
    assert page.place()["paired"] == "1" and page.has_focus("[name=paired]")
    page.press(" ")
    page.push("new", [np.ones((16, 24, 3))])
    wait_until(lambda: "new" in page.labels("#test"))
    page.wait_for(BADGE, "FAIL")
    assert page.has_focus("[name=paired]") and view() == before and page.value("[name=tolerance]") == "5%"


def test_back_returns_to_the_lists_filter_and_place(page):
    for number in range(80):
        page.push(f"job{number}", noisy_frames(1, 1, shape=(1, 1, 3)))
    page.push("other", noisy_frames(1, 1))
    page.open()
    page.type("#filter", "job")
    page.wait_for(".note", "Showing 80 of 81")
    link = page.find("tbody a", "job20")
    page.script("arguments[0].scrollIntoView({block: 'center'})", link)
    place = page.script("return scrollY")
    link.click()
    page.find("#picture")
    page.browser.back()
    wait_until(lambda: page.script("return scrollY") == pytest.approx(place, abs=2))
    assert place > 500 and page.value("#filter") == "job" and "other" not in page.text("tbody")


def test_zoom_reaches_a_single_pixel_of_a_large_picture(page):
    frames = noisy_frames(1, 8, spp=4096, shape=(160, 2000, 3))
    for frame in frames[4:]:
        frame[81, 1001] *= 1.5
    page.push("ref", frames[:4])
    page.push("test", frames[4:])
    page.open("&ref=ref&test=test")
    page.frame_of("#difference").send_keys(f"{RIGHT}{DOWN}+++++")
    page.wait_for(
        ".readout", r"\(1001, 81\)\s+beyond noise \+(4[5-9]|5[0-5])[\d.]*%\s+as measured\s+\+[45]\d"
    )
    assert page.pixels("#difference-part").shape[1] < 70
    page.screenshot("zoom")
    plane = page.find(".frame:has(#difference) .plane")
    left = plane.rect["x"]
    page.pointer(page.frame_of("#difference")).click_and_hold().move_by_offset(-100, 0).release().perform()
    assert plane.rect["x"] == pytest.approx(left - 100, abs=2)
    page.click("[name=fit]")
    wait_until(lambda: not page.find_all("#difference-part"))


def test_causes_and_regions_have_their_figures(page):
    scene = np.random.default_rng(1).uniform(0.2, 1, (32, 48, 3))
    page.render("ref", 1, scene)
    page.render("test", 2, scene * np.pi)
    page.open("&ref=ref&test=test")
    page.wait_for(".findings", r"the test is the reference times π.*\s+100%")
    page.screenshot("causes")
    frame = np.ones((32, 48, 3))
    frame[:8, :8], frame[:8, 8:16] = 0.6, 0.9
    page.push("corner", [frame] * 4)
    page.open("&test=corner&method=block")
    page.wait_for(".findings", r"16 × 8\s+[RGB]\s+−25%\s+−40%")
    page.click(".findings button", "(0, 0)")
    assert page.text(".zoom output") == "2×"


def test_each_layer_has_its_verdict_and_can_be_viewed(page, layered_pair):
    page.open("&ref=ref&test=test")
    page.wait_for(".layers", r"(?s)<b>slope\s+fail.*bands\s+fail\s+\+10\.00%.*Combined\s+pass.*Mist\s+pass")
    page.click(".layers a", "bands")
    page.wait_for(".showing", "bands: channel 3, channel 4")
    page.click(".layers a", "<b>slope")
    page.wait_for(".findings", r"\(16, 8\)\s+16 × 8\s+dv\s+\+0\.0(19|2)")
    page.wait_for("h2", "Absolute difference")
    assert "Whole-picture" not in page.text("h2") and page.text(".showing") == "<b>slope: du, dv"
    assert page.pixels("#difference")[12, 24, 0] > 200 > page.pixels("#difference")[24, 8, 0]
    page.screenshot("layers")

    page.click(".layers a", "Combined")
    page.wait_for(".alone", "PASS")
    assert page.text(BADGE) == "FAIL" and "Whole-picture" in page.text("h2")
    page.click("#more")
    page.click("[name=layer][value=Combined]")
    page.wait_for(BADGE, "PASS")
    page.wait_for(".layers", r"bands\s+not judged")

    page.click(".names a", "test")
    page.click(".layers tr:last-child a")
    page.wait_for(".showing", "bands: 3, 4")
    page.frame_of("#picture").send_keys(RIGHT)
    page.wait_for(".readout", r"\(25, 16\)\s+(3\.99|4\.00)\d\s+5\.(49|50)\d\n")


# Text that is cut short, or that reaches out of its card or the window.
HIDDEN_TEXT = """
const [cut, MAY_CLIP] = [[], ".frame, .chart, select, input"];
for (const node of document.querySelectorAll("body :not(.frame *, .chart *, option)")) {
  if (!node.checkVisibility()) continue;
  const box = node.getBoundingClientRect();
  const room = (node.parentElement.closest(".card") ?? document.documentElement).getBoundingClientRect();
  const clips = getComputedStyle(node).overflowX !== "visible" && node.scrollWidth > node.clientWidth + 1;
  if (box.right > room.right + 1 || box.left < room.left - 1 || (clips && !node.matches(MAY_CLIP)))
    cut.push(node.outerHTML.slice(0, 120));
}
return cut;
"""


@pytest.mark.parametrize("width", [960, 380])
def test_every_number_is_readable_in_a_narrow_window(page, layered_pair, width):
    long_name = "n" * 128
    page.push(long_name, noisy_frames(1, 4, 30000, spp=1))
    page.open_at_width(width)
    views = {
        "list": ("", ".jobs td"),
        "job": ("&job=test&show=Mist", "#picture"),
        "layers": ("&ref=ref&test=test&show=Mist&alpha=0.01", "#difference"),
        "furnace": (f"&test={long_name}&expected=30000", ".blocker"),
    }
    for name, (fragment, awaited) in views.items():
        page.script("location.href = arguments[0]", page.url(fragment))
        page.find(awaited)
        for keyed in page.find_all(".frame")[:1]:
            keyed.send_keys(RIGHT)
        assert page.script("return innerWidth") == width and page.script(HIDDEN_TEXT) == [], name
        page.screenshot(f"{name}-{width}")
