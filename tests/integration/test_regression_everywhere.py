"""The regression method can be chosen wherever a method can."""

import numpy as np
import pytest
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.dashboard import Dashboard
from support.pictures import noisy_frames, write_batches

from parity import testing  # isort: skip

pytestmark = needs_library


def feed(client):
    """The sides have one mean, so only the regression method can fail them."""
    for job, seed, spp in [("before", 1, 4), ("noisier", 2, 1)]:
        for frame in noisy_frames(seed, 32, spp=spp):
            client.push(job, frame, 4)
    client.sync()


def test_python_and_watch(daemon, client):
    feed(client)
    assert client.compare("before", "noisier", method="sequential").verdict != "fail"
    result = client.compare("before", "noisier", method="regression")
    assert (result.method, result.verdict) == ("regression", "fail") and result.change != "brightness"
    assert result.noise_ratio == pytest.approx(2, rel=0.2)
    assert result.summary in daemon.ctl("watch", "before", "noisier", "--method=regression", expect=1).stdout
    with pytest.raises(parity.InvalidError, match="regression"):
        client.furnace("noisier", method="regression")


def test_an_attached_question(client):
    feed(client)
    client.attach("noisier", ref="before", method="regression")
    client.push("noisier", noisy_frames(3, 1, spp=1)[0], 4)
    client.sync()
    assert client.decision("noisier") == "fail"


def test_an_assertion_stops_at_the_first_verdict(client):
    def renderer(spp):
        return lambda seed: noisy_frames(seed, 1, spp=spp)[0]

    with pytest.raises(testing.VerdictError) as caught:
        testing.assert_same(client, renderer(4), renderer(1), spp=4, method="regression")
    assert caught.value.result.method == "regression" and caught.value.result.batches.test < 32


def test_the_route(start_daemon):
    daemon = start_daemon("--http", "127.0.0.1:0")
    with parity.connect(daemon.socket) as client:
        feed(client)
    head, _ = Dashboard(daemon).snapshot("/api/v1/verdict?ref=before&test=noisier&method=regression")
    assert (head["result"]["method"], head["result"]["verdict"]) == ("regression", "fail")


def test_a_suite_with_a_stored_reference_and_its_reports(suite, tmp_path):
    suite.write("""
        [box]
        gate = compare
        method = regression
        reference = box.parity
        spp = 64
        command = cp -r $BATCHES/. {output}
    """)
    before, same, bug = (
        {"BATCHES": str(write_batches(tmp_path / str(seed), noisy_frames(seed, 16, gain, 64)))}
        for seed, gain in enumerate((1, 1, 1.05))
    )
    suite.run("--update", env=before)
    assert suite.case(env=same)["result"]["method"] == "regression"
    reports = [tmp_path / "junit.xml", tmp_path / "report.html"]
    text = suite.run("--junit", reports[0], "--html", reports[1], env=bug, expect=1).stdout
    for shown in (text, *(report.read_text() for report in reports)):
        assert "  how much " in shown and "  to do " in shown and "  green " not in shown
    assert "  green " in suite.run("--verbose", env=bug, expect=1).stdout


def test_watch_calls_a_reference_by_its_path(daemon, client, tmp_path):
    feed(client)
    folder = write_batches(tmp_path / "few", noisy_frames(1, 2))
    small = write_batches(tmp_path / "small", [np.ones((8, 8, 3))] * 4)
    text = daemon.ctl("watch", folder, "before", "--timeout=0.1", expect=3).stdout
    assert f"{folder} has 2 of the 4 pushes" in text
    assert str(small) in daemon.ctl("watch", small, "before", expect=2).stderr
