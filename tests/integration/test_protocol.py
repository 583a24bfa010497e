"""The daemon does what proto/PROTOCOL.md says, for a client written from that page alone."""

import mmap
import os

import numpy as np
import pytest
from support.pictures import noisy_frames
from support.state_file import sections_of
from support.wire import Client, refusal, sealed_memfd


def test_batches_give_the_weighted_mean(client):
    assert client.hello["version"] == 1
    frames, weights = noisy_frames(1, 4), [1, 2, 3, 10]
    for frame, weight in zip(frames, weights, strict=True):
        reply = client.push("job", frame, samples=weight)
    assert (reply["duplicate"], reply["batches"], reply["samples"]) == (False, 4, 16)
    assert reply["source"] == {"seq": 4, "pushes": 4, "samples": 16}
    expected = np.average(np.float64(frames), axis=0, weights=weights)
    np.testing.assert_allclose(client.picture("job")[0], expected, rtol=1e-13)
    status = client.status("job")
    assert (status["job"], status["width"], status["height"]) == ("job", 48, 32)
    np.testing.assert_allclose(status["mean"], expected.mean(axis=(0, 1)), rtol=1e-12)


@pytest.mark.parametrize(("type", "tolerance"), [("f32", 1e-5), ("f64", 1e-12)])
def test_sums_give_the_mean_and_its_variance(client, type, tolerance):
    samples = np.float64(noisy_frames(2, 24, spp=1))
    for part in np.split(samples, 3):
        client.push_sums("job", part.sum(axis=0), (part**2).sum(axis=0), len(part), type)
    mean, variance = client.picture("job")
    np.testing.assert_allclose(mean, samples.mean(axis=0), rtol=tolerance)
    np.testing.assert_allclose(variance, samples.var(axis=0, ddof=1) / 24, rtol=tolerance)


def test_a_shared_buffer_gives_the_same_bits_as_the_socket(client):
    frames = noisy_frames(3, 3)
    fd = sealed_memfd(frames[0].nbytes)
    with mmap.mmap(fd, 0) as memory:
        client.request("buffer", fds=[fd], buffer=2)
        os.close(fd)
        for frame in frames:
            memory[:] = frame.tobytes()
            client.request("push", **client.push_keys("shared", frame.shape, buffer=2))
            client.push("inline", frame)
    assert client.picture("shared").tobytes() == client.picture("inline").tobytes()
    shared, inline = (
        sections_of(client.request("save", job=job, format=2).payload) for job in ("shared", "inline")
    )
    assert [name for name, _, _ in shared[-3:]] == ["roots", "pixels", "folds"] and shared[-3:] == inline[-3:]


def test_questions(client):
    for job, seed, truth in [("ref", 4, 1), ("same", 5, 1), ("bright", 6, 1.2)]:
        for frame in noisy_frames(seed, 16, truth):
            client.push(job, frame, samples=16)
    assert client.ask("same", ref="ref")["verdict"] == "pass"
    assert client.ask("bright", ref="ref")["verdict"] == "fail"
    assert client.ask("bright", ref="ref", method="sequential")["verdict"] == "fail"
    assert client.ask("bright")["verdict"] == "fail"
    assert client.ask("bright", expected=[1.2] * 3)["verdict"] == "pass"
    whole = client.ask("same")["blocks"]
    assert client.ask("same", region={"x": 0, "y": 0, "width": 24, "height": 32})["blocks"] == whole / 2
    top_quarter = bytes([1] * (8 * 48) + [0] * (24 * 48))
    assert client.ask("same", top_quarter, mask_width=48, mask_height=32)["blocks"] == whole / 4


def test_a_push_carries_a_question(client):
    frames = noisy_frames(7, 16, 1.5)
    answer = client.push("job", frames[0], question={"ref": "later"})["answer"]
    assert (answer["verdict"], answer["error"]) == ("undecided", "")
    answers = [client.push("job", frame, question={})["answer"] for frame in frames[1:]]
    assert answers[-1]["verdict"] == "fail"


def test_a_resend_changes_nothing(client):
    first, second = noisy_frames(8, 2)
    assert client.request("source", job="job", source="a")["source"] == {"seq": 0, "pushes": 0, "samples": 0}
    client.push("job", first, source="a", seq=7, samples=3)
    assert all(client.push("job", second, source="a", seq=seq)["duplicate"] for seq in (7, 6))
    assert client.request("source", job="job", source="a")["source"] == {"seq": 7, "pushes": 1, "samples": 3}
    assert np.array_equal(client.picture("job")[0], first)


def test_requests_sent_ahead_are_answered_in_order_and_see_each_other(client):
    for frame in noisy_frames(9, 20, shape=(2, 2, 3)):
        client.send("push", frame.tobytes(), **client.push_keys("job", frame.shape))
        client.send("status", job="job")
    assert [client.receive()["batches"] for _ in range(40)] == [1 + n // 2 for n in range(40)]


def test_a_push_with_nan_is_refused_and_leaves_a_mark(client):
    (frame,) = noisy_frames(10, 1)
    frame[3, 5, 1] = np.nan
    assert refusal(client.push, "job", frame).code == "nonfinite"
    status = client.status("job")
    assert (status["batches"], status["nonfinite"]) == (0, 1)
    assert client.request("source", job="job", source=client.source)["source"]["seq"] == 1


def test_wait_returns_at_a_change_or_the_timeout(client, daemon):
    assert client.request("wait", job="job", timeout_ms=20)["token"] == 0
    client.send("wait", job="other", other="job", timeout_ms=600_000)
    with Client(daemon.socket) as renderer:
        renderer.push("job", *noisy_frames(11, 1))
    token = client.receive()["token"]
    assert token != 0
    assert client.request("wait", job="other", other="job", token=token, timeout_ms=20)["token"] == token


def test_save_load_seal_and_drop(client):
    frames = noisy_frames(12, 3)
    for frame in frames:
        client.push("job", frame)
    assert client.request("flush", job="job")["durable"]
    saved = client.request("save", job="job").payload
    assert client.request("load", saved, job="copy")["durable"]
    assert refusal(client.request, "load", saved, job="copy").code == "exists"
    client.request("load", saved, job="copy", replace=True)
    assert client.picture("copy").tobytes() == client.picture("job").tobytes()
    client.request("seal", job="copy")
    assert refusal(client.push, "copy", frames[0]).code == "sealed"
    client.request("seal", job="copy", sealed=False)
    assert client.push("copy", frames[0])["batches"] == 4
    client.request("drop", job="job")
    assert refusal(client.status, "job").code == "no_job"
    assert [status["job"] for status in client.jobs()] == ["copy"]


def test_unknown_keys_are_ignored_and_nil_is_the_default(client):
    reply = client.push("job", *noisy_frames(13, 1), samples=None, kind=None, later={"a": [1, b"2"]})
    assert reply["samples"] == 1


def test_a_newer_client_is_told_which_version_to_speak(daemon):
    with Client(daemon.socket, hello=False) as client:
        assert client.request("hello", version=9)["version"] == 2


def test_a_session_closes_its_older_connection(daemon):
    with Client(daemon.socket, session="s") as old, Client(daemon.socket, session="s") as new:
        with pytest.raises(ConnectionError):
            old.request("list")
        assert new.request("list")["jobs"] == []
