"""What the routes give the page beyond a verdict: activity, layers, windows, maps and options."""

import re
import time

import numpy as np
import pytest
from support import layered
from support.dashboard import Dashboard, load_as_if_pushed_ago, watch_finds_stalled
from support.pictures import noisy_frames, write_batches
from support.wire import Client


@pytest.fixture
def dashboard(start_daemon):
    return Dashboard(start_daemon("--http", "127.0.0.1:0", "--no-state"))


@pytest.fixture
def push(dashboard, tmp_path):
    return lambda job, frames: dashboard.daemon.ctl("push", job, write_batches(tmp_path / job, frames))


def test_the_list_can_be_by_activity_and_names_every_job_once(dashboard, push):
    for job in "bca":
        push(job, noisy_frames(1, 1))
    listed = dashboard.json("/api/v1/jobs?order=activity&limit=2&roster=&ref=b&test=absent")
    assert [[job["job"] for job in listed[key]] for key in ("jobs", "sides")] == [["a", "c"], ["b"]]
    assert listed["names"] == sorted(listed["streaming"]) == ["a", "b", "c"]
    again = f"/api/v1/jobs?roster={listed['roster']}"
    assert "names" not in dashboard.json(again)
    dashboard.daemon.ctl("drop", "b")
    assert dashboard.json(again)["names"] == ["a", "c"]
    assert "name or activity" in dashboard.json("/api/v1/jobs?order=size", 400)["message"]


@pytest.mark.parametrize(
    ("ages", "streams", "rate"),
    [
        ([70, 50, 30, 10], True, 1 / 20),
        ([170, 150, 130, 110], False, 1 / 20),
        ([612, 611, 610, 10], False, 1),  # one push after a pause
        ([313, 312, 311, 310, 13, 12, 11, 10], True, 7 / 303),  # four workers that finish together
    ],
)
def test_the_list_and_watch_agree_on_a_stall(dashboard, push, tmp_path, ages, streams, rate):
    push("job", noisy_frames(1, len(ages)))
    load_as_if_pushed_ago(dashboard.daemon, "job", np.array(ages), tmp_path)
    listed = dashboard.json("/api/v1/jobs")
    stalled = watch_finds_stalled(dashboard.daemon, "job")
    assert ("job" in listed["streaming"], not stalled) == (streams, streams)
    assert listed["jobs"][0]["rate"] == pytest.approx(rate, rel=0.4)


def test_a_window_has_every_pixel_and_is_cut_to_the_picture(dashboard, push):
    frames = np.array(noisy_frames(1, 8, spp=4096, shape=(24, 2000, 3)))
    frames[4:, 13, 1991] *= 1.5
    push("ref", frames[:4])
    push("test", frames[4:])
    head, floats = dashboard.snapshot("/api/v1/job?name=test&window=1970,5,100,10")
    assert (head["window"], head["step"]) == ({"x": 1970, "y": 5, "width": 30, "height": 10}, 1)
    np.testing.assert_allclose(floats.reshape(10, 30, 4)[..., :3], frames[4:, 5:15, 1970:].mean(0), rtol=1e-6)

    route = "/api/v1/difference?ref=ref&test=test"
    part = dashboard.snapshot(f"{route}&window=1970,5,100,10")[1].reshape(10, 30)
    assert np.argwhere(part > 0.2).tolist() == [[8, 21]] and part[8, 21] == pytest.approx(0.5, abs=0.05)
    head, whole = dashboard.snapshot(route)
    assert head["step"] == 3 and whole.reshape(8, 667)[13 // 3, 1991 // 3] == part[8, 21]
    for path in (route, "/api/v1/job?name=test"):
        assert "outside the picture" in dashboard.json(f"{path}&window=2000,0,8,8", 400)["message"]


def test_any_layer_can_be_read_and_a_verdict_names_its_own(dashboard, tmp_path):
    for seed, (job, bug) in enumerate({"ref": None, "test": "Mist"}.items()):
        dashboard.daemon.ctl("push", job, layered.write_render(tmp_path / job, seed, bug=bug), "--all-layers")
    head, _ = dashboard.snapshot("/api/v1/verdict?ref=ref&test=test")
    assert layered.differing(head["result"]) == ["Mist"] and head["words"]["layers"][0].startswith("+10.0%")
    assert head["planes"] == {side: {"layer": "Mist", "channel": 0} for side in ("ref", "test")}
    head, floats = dashboard.snapshot("/api/v1/job?name=test&layer=mist")
    assert [layer["name"] for layer in head["layers"]] == list(layered.USUAL) and head["layer"] == "Mist"
    np.testing.assert_allclose(floats.reshape(-1, 4)[:, :3], 0.55, atol=0.005)
    assert "it has Combined" in dashboard.json("/api/v1/job?name=test&layer=Depth", 409)["message"]
    assert "no channel 1" in dashboard.json("/api/v1/job?name=test&layer=Mist&channel=1", 409)["message"]


def test_the_page_is_offered_and_advised_only_options_that_the_route_takes(dashboard, tmp_path):
    options = {option["name"]: option for option in dashboard.json("/api/v1/options")["options"]}
    assert set(options) <= set(re.findall(r"--([\w-]+)", dashboard.daemon.ctl("furnace", "--help").stdout))
    assert not {"block", "mask"} & set(options)
    assert [options[name]["default"] for name in ("method", "z", "tolerance")] == ["sequential", 4.5, None]
    assert (options["z"]["methods"], options["paired"]["only_for"]) == (["block"], "pair")

    for seed, job in enumerate(("ref", "test")):
        for index, frame in enumerate(noisy_frames(seed, 8)):
            frame[:4] = 1e10
            layered.write_frame(tmp_path / job / f"{index}.exr", {"Mist": frame})
        dashboard.daemon.ctl("push", job, tmp_path / job, "--all-layers")

    def advised(query):
        result = dashboard.snapshot(f"/api/v1/verdict?ref=ref&test=test{query}")[0]["result"]
        return set(re.findall(r"--([\w-]+)", str(result)))

    assert "mask" in advised("") and "region" in advised("&for-page=1") <= set(options)


def test_the_pages_advice_has_no_time_since_its_jobs_may_have_ended(dashboard):
    with Client(dashboard.daemon.socket) as client:
        for frame in noisy_frames(1, 16):
            client.push("job", frame, spp=16)
            time.sleep(0.02)

    def advice(query):
        reply, _ = dashboard.snapshot(f"/api/v1/verdict?test=job&tolerance=1e-5{query}")
        return reply["result"]["lines"][-1]["text"]

    assert "more batches (" in advice("") and "more batches;" in advice("&for-page=1")
