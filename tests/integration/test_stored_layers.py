"""Jobs of several layers in the daemon: on disk, in its memory budget, and on its dashboard."""

import re
import shutil

import numpy as np
import pytest
from support import state_file
from support.dashboard import Dashboard
from support.picture_files import write_exr
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json
from support.state_samples import LAYERS, pattern, push_layers
from support.wire import Client, refusal

PICTURE = state_file.COMMITTED / "v2-picture.parity"


def frames(count, channels=9, side=20):
    return np.random.default_rng(1).exponential(size=(count, side, side + 3, channels)).astype(np.float32)


def save(client, job, folder):
    path = folder / f"{job}.parity"
    path.write_bytes(client.request("save", job=job, format=2).payload)
    return path


def moments(path):
    state = state_file.read(path)
    cells = sum(state.cell_moments + state.root_moments, [])
    return [state.mean, state.m2, *cells, *(group[3] for group in state.pair_groups)]


@pytest.mark.parametrize("trip", ["load", "stop", "kill", "eviction"])
def test_a_job_goes_on_to_the_same_bits(start_daemon, tmp_path, trip):
    daemon, batches = start_daemon("--memory-limit", "16M"), list(enumerate(frames(6, side=100)))
    with Client(daemon.socket) as client:
        for job, count in (("whole", 6), ("job", 3)):
            for index, frame in batches[:count]:
                push_layers(client, job, frame, samples=1 + index, pair_index=index)
        client.request("flush", job="whole"), client.request("flush", job="job")
        for number in range(6 if trip == "eviction" else 0):
            push_layers(client, f"other{number}", batches[0][1])
    if trip == "load":
        daemon.ctl("save", "job", tmp_path / "half.parity")
        daemon.ctl("load", "job", tmp_path / "half.parity", "--replace")
    elif trip != "eviction":
        getattr(daemon, trip)()
        daemon.start()
    with Client(daemon.socket) as client:
        assert (client.status("job")["layers"], client.status("job")["channels"]) == (3, 9)
        for index, frame in batches[3:]:
            push_layers(client, "job", frame, samples=1 + index, pair_index=index)
        assert client.status("job")["reloads"] == (trip == "eviction")
        np.testing.assert_equal(*(moments(save(client, job, tmp_path)) for job in ("job", "whole")))


def test_a_merge_matches_layers_by_name_and_gives_each_the_bits_it_has_alone(client, tmp_path):
    other_order = {name: LAYERS[name] for name in ("S0", "Combined", "Tiefe ü")}
    for index, frame in enumerate(frames(6)):
        keys = {"source": f"node{index % 2}", "samples": 1 + index, "pair_index": index}
        if index % 2:
            push_layers(client, "all1", np.roll(frame, 5, axis=2), other_order, **keys)
        else:
            push_layers(client, "all0", frame, **keys)
        push_layers(client, f"alone{index % 2}", frame[..., 4:], {"S0": 5}, **keys)
    for name in ("all", "alone"):
        ctl(
            "merge",
            tmp_path / f"{name}.parity",
            *(save(client, f"{name}{part}", tmp_path) for part in (1, 0)),
        )
    together = [values[..., 4:] for values in moments(tmp_path / "all.parity")]
    np.testing.assert_equal(together, moments(tmp_path / "alone.parity"))


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ({"Combined": 3, "S0": 5}, "Tiefe ü"),
        (LAYERS | {"Normal": 3}, "Normal"),
        (LAYERS | {"S0": 4}, "widths of layer 'S0'"),
        ({"RGB": 3}, "Combined"),
    ],
)
def test_other_layers_are_not_merged(client, tmp_path, layers, cause):
    push_layers(client, "a", frames(1)[0], source="a")
    push_layers(client, "b", frames(1, sum(layers.values()))[0], layers, source="b")
    message = ctl(
        "merge", tmp_path / "out.parity", save(client, "a", tmp_path), save(client, "b", tmp_path), expect=2
    ).stderr
    assert cause in message and "b.parity" in message and not (tmp_path / "out.parity").exists()


def test_the_note_of_a_nan_keeps_its_layer_s_name(client, tmp_path):
    frame, name = frames(1, 4)[0], "é" * 31
    frame[2, 1, 3] = np.nan
    refusal(push_layers, client, "job", frame, {"Combined": 3, name: 1})
    assert "éééé" in ctl_json("furnace", save(client, "job", tmp_path), expect=1)["summary"]


def test_a_client_that_names_no_format_gets_the_first_or_the_reason_why_not(client):
    push_layers(client, "lone", pattern(0), {"Tiefe ü": 3})
    refusal(push_layers, client, "lone", pattern(0) * np.nan, {"Tiefe ü": 3})
    data = client.request("save", job="lone").payload
    assert data[8] == 1 and data[168:328].isascii()
    push_layers(client, "several", frames(1)[0])
    push_layers(client, "scalar", frames(1, 1)[0], {"Depth": 1})
    client.request("load", PICTURE.read_bytes(), job="picture")
    for job, cause in {
        "several": "Combined, Tiefe ü, S0",
        "scalar": "'Depth'",
        "picture": "finished picture",
    }.items():
        refused = refusal(client.request, "save", job=job)
        assert refused.code == "version" and cause in refused.message and f"'{job}'" in refused.message


def test_a_job_too_large_is_refused_before_its_pixels_arrive(start_daemon):
    with Client(start_daemon("--memory-limit", "64M").socket) as client:
        push_layers(client, "job", frames(1, 3, side=256)[0], {"S0": 3})
        keys = client.push_keys("wide", (256, 256), layers=[{"name": "S0", "channels": 256}], buffer=0)
        refused = refusal(client.request, "push", **keys)
        assert refused.code == "memory" and re.search(
            "'wide'.* 256 channels.*--memory-limit", refused.message
        )
        assert [status["job"] for status in client.jobs()] == ["job"]


def test_a_small_file_of_many_narrow_layers_is_charged_what_it_takes_in_memory(client, start_daemon):
    push_layers(client, "job", frames(1, 40, side=64)[0], {f"band{i}": 2 for i in range(20)})
    data = client.request("save", job="job", format=2).payload
    # Room for the file and as much again, but two channels take the memory of three.
    with Client(start_daemon("--memory-limit", 9 * len(data) // 4).socket) as small:
        refused = refusal(small.request, "load", data, job="job")
        assert refused.code == "memory" and "job 'job'" in refused.message


def test_a_file_swapped_for_one_of_other_layers_is_refused(daemon):
    with Client(daemon.socket) as client:
        push_layers(client, "narrow", frames(1, 6)[0], dict.fromkeys("abc", 2))
        push_layers(client, "wide", frames(1)[0], dict.fromkeys("abc", 3))
    daemon.stop()
    with Client(daemon.start().socket) as client:
        shutil.copy(daemon.state / "wide.parity", daemon.state / "narrow.parity")
        assert "restart parityd" in refusal(client.picture, "narrow").message


@pytest.mark.parametrize("main", [1, 3])
def test_the_dashboard_shows_the_main_layer(start_daemon, main):
    dashboard, batches = Dashboard(start_daemon("--http", "127.0.0.1:0")), frames(5, 4 + main)
    with Client(dashboard.daemon.socket) as client:
        for frame in batches:
            push_layers(client, "job", frame, {"S0": 4, "Combined": main})
    head, values = dashboard.snapshot("/api/v1/job?name=job")
    shown, values = batches[..., 4:].astype(float), values.reshape(*batches.shape[1:3], 4)
    assert head["layer"] == "Combined"
    np.testing.assert_allclose(
        values[..., :3], np.broadcast_to(shown.mean(0), values[..., :3].shape), rtol=1e-6
    )
    np.testing.assert_allclose(values[..., 3], np.sqrt(shown.var(0, ddof=1).mean(2) / 5), rtol=1e-6)
    assert 'parity_job_pushes_total{name="job"} 5\n' in dashboard.request("/metrics").body.decode()


def test_the_dashboard_shows_a_finished_picture_with_its_own_noise(start_daemon):
    dashboard = Dashboard(start_daemon("--http", "127.0.0.1:0"))
    dashboard.daemon.ctl("load", "job", PICTURE)
    values = dashboard.snapshot("/api/v1/job?name=job")[1].reshape(9, 17, 4)
    np.testing.assert_equal(values, np.dstack([pattern(0), np.zeros((9, 17))]))


def test_the_most_layers_with_the_longest_names_fit_every_reply(start_daemon, tmp_path):
    dashboard = Dashboard(start_daemon("--http", "127.0.0.1:0"))
    layers = {f"{i:03}" + '"' * 60: 1 for i in range(256)}
    with Client(dashboard.daemon.socket) as client:
        client.request("hello", version=2)
        for index, frame in enumerate(frames(12, 256, side=8)):
            push_layers(client, "ab"[index % 2], frame + index % 2, layers, channel_names=['"' * 31] * 256)
        assert len(client.ask("a", ref="b", method="sequential")["layers"]) == 256
        assert len(client.request("layers", job="a")["layers"]) == 256
        assert state_file.read(save(client, "a", tmp_path)).layers == layers
    assert len(dashboard.snapshot("/api/v1/verdict?test=a&ref=b")[0]["result"]["layers"]) == 256


@pytest.mark.parametrize(
    ("options", "origin"),
    [(("--ref-exact",), 4), (("--ref-samples", 64), 3), (("--ref-variance", "noise.exr"), 2), ((), 0)],
)
def test_a_picture_is_saved_as_compare_reads_it(daemon, tmp_path, options, origin):
    write_exr(tmp_path / "ref.exr", np.ones_like(noisy_frames(1, 1)[0]))
    write_exr(tmp_path / "noise.exr", np.ones_like(noisy_frames(1, 1)[0]))
    ctl("save", "./ref.exr", "ref.parity", *options, cwd=tmp_path)
    assert state_file.read(tmp_path / "ref.parity").origin == origin
    if options:
        daemon.ctl("load", "ref", tmp_path / "ref.parity")
        daemon.ctl("push", "test", write_batches(tmp_path / "test", noisy_frames(2, 8, 1.1)), "--spp", 16)
        stored = daemon.json("compare", "ref", "test", expect=None)
        direct = daemon.json("compare", "./ref.exr", "test", *options, cwd=tmp_path, expect=None)
        assert (stored["verdict"], stored["difference"]) == (direct["verdict"], direct["difference"])


def test_a_job_is_saved_whole(daemon, client, tmp_path):
    push_layers(client, "job", frames(1)[0])
    words = ("save", "job", tmp_path / "job.parity")
    assert "--ref-exact is for reading" in daemon.ctl(*words, "--ref-exact", expect=2).stderr
    assert "every layer of job is saved" in daemon.ctl(*words, "--layer", "S0").stderr
    assert state_file.read(words[2]).layers == LAYERS
