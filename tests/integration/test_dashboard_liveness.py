"""The dashboard in browsers: it follows renderers as they stream, and says when it cannot."""

import contextlib
import subprocess

import numpy as np
import pytest
from support.binding import needs_plain_build
from support.daemons import frozen
from support.dashboard import load_as_if_pushed_ago, watch_finds_stalled
from support.page import BADGE, END, HOME, page_fixture  # noqa: F401
from support.pictures import noisy_frames
from support.product import TRACER, run, wait_until

pytestmark = [pytest.mark.slow, needs_plain_build]
SMALL = ("--size", "64x48", "--threads", "1")


@contextlib.contextmanager
def streaming(daemon, job, *flags):
    command = [TRACER, "--socket", daemon.socket, "--job", job, "--batches", "100000", *SMALL, *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as tracer:
        try:
            yield
        finally:
            tracer.terminate()


def is_dimmed(page):
    return float(page.find("main").value_of_css_property("opacity")) < 0.5


def test_a_new_renderer_is_first_among_300_jobs_and_converges(page):
    page.open()
    page.wait_for("h2", "No jobs yet")
    page.screenshot("empty")
    for number in range(300):
        page.push(f"job{number}", noisy_frames(1, 1, shape=(1, 1, 3)))
    page.wait_for(".note", "of 300 jobs")
    focused = page.find("tbody a", "job299")
    focused.send_keys("")
    with streaming(page.daemon, "zebra"):
        page.wait_for("tbody tr:first-child", r"zebra\s+streaming\s+64 × 48")
        assert page.browser.switch_to.active_element == focused
        page.screenshot("list")
        page.click("tbody a", "zebra")

        def noise():
            return float(page.wait_for(".figures", r"Noise\s+([\d.]+)%")[1])

        first, first_map = noise(), page.pixels("#noise")
        wait_until(lambda: noise() < 0.85 * first and page.pixels("#noise").mean() < first_map.mean(), 120)
        page.wait_for(".figures", r"\)\s+−0\.(4[5-9]|5[0-5])")
        page.find(".chart").send_keys(END)
        measured, ideal = page.wait_for(".chart + .readout", r"noise ([\d.]+)%\s+ideal ([\d.]+)%").groups()
        assert float(measured) == pytest.approx(float(ideal), rel=0.3)
        page.screenshot("job")


def test_a_bug_is_caught_while_it_streams(page):
    run(TRACER, "--job", "good", *SMALL, "--batches", 64, env=page.daemon.env)
    page.open("&ref=good&test=bad")
    page.wait_for("#verdict", "unknown job 'bad'")
    with streaming(page.daemon, "bad", "--bug"):
        page.wait_for("#verdict", r"(?s)FAIL.*how much\s+-\d.*where.*why.*to do.*streaming", 120)
    page.wait_for(".chart + .readout", "Mean −")
    red, _, blue, _ = page.pixels("#z").mean((0, 1))
    assert blue > red
    page.find(".chart").send_keys(HOME)
    early = page.wait_for(".chart + .readout", r"(\d+) spp.*?± ([\d.,]+)%")
    page.pointer(page.find(".u-over"), 0.99).perform()
    late = page.wait_for(".chart + .readout", rf"^(?!{early[1]} )([\d,]+) spp.*?± ([\d.]+)%")
    assert float(late[2]) < float(early[2].replace(",", ""))


def test_a_stopped_daemon_and_a_stalled_tunnel_dim_the_figures(page):
    page.render("oven", 1)
    page.open("&test=oven")
    page.wait_for(BADGE, "PASS")
    with frozen(page.daemon):
        page.wait_for("#problem", "stalled", 15)
        page.wait_for(".progress", "unknown")
        assert is_dimmed(page) and page.text("#connection") == "stalled"
        page.screenshot("stalled")
    page.wait_for("#connection", "live")
    assert not is_dimmed(page) and page.text("#problem") == ""

    page.tunnel.stalls = lambda path: "/verdict" in path  # while the list of jobs gets through
    page.push("oven", noisy_frames(2, 16, 2))
    page.wait_for("#problem", "stalled", 15)
    assert is_dimmed(page)
    page.tunnel.stalls = lambda path: False
    page.wait_for("#connection", "live")
    assert page.text(BADGE) != "PASS"


@pytest.mark.parametrize("error", [-600, 600])
def test_states_go_by_the_daemons_clock(page, tmp_path, error):
    page.tunnel.prologue += b"""
        const TrueDate = Date;
        window.Date = class extends TrueDate {
          static now = () => TrueDate.now() + %d;
          constructor(...values) { super(...(values.length ? values : [Date.now()])); }
        };""" % (1000 * error)
    for seed, job in enumerate(("ref", "ended")):
        page.push(job, noisy_frames(seed, 8, spp=1))
        load_as_if_pushed_ago(page.daemon, job, 300, tmp_path)
    page.push("begun", noisy_frames(3, 1))
    page.open()
    page.wait_for("tbody", r"(?s)begun\s+streaming.*\sended\s+idle 5 min")
    page.open("&ref=ref&test=ended")
    page.wait_for(".progress", "waiting for more pushes")
    assert "to go" not in page.text("#verdict")


def test_one_push_after_ten_idle_minutes_does_not_stream_for_long(page, tmp_path):
    page.push("job", noisy_frames(1, 8))
    load_as_if_pushed_ago(page.daemon, "job", 600, tmp_path)
    page.open("&job=job")
    page.wait_for(".figures", "idle 10 min")
    page.push("job", noisy_frames(2, 1))
    page.wait_for(".figures", "streaming")
    page.wait_for(".figures", r"idle \d+ s", 15)
    assert watch_finds_stalled(page.daemon, "job")


def test_running_averages_are_named_in_every_view(page):
    page.push("viewer", np.cumsum(noisy_frames(1, 8, 25000), 0) / np.arange(1, 9)[:, None, None, None])
    page.open()
    page.wait_for("tbody", r"running averages.*\s2\d,\d{3}\s")
    for view in ("job", "test"):
        page.open(f"&{view}=viewer")
        page.wait_for(".warnings", "running averages")
