"""save, load, merge and seal; state files as operands; and the format, which must open for ever."""

import itertools
import json

import numpy as np
import pytest
from support import state_file
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json
from support.state_samples import BATCHES, REC_709, SAMPLES
from support.wire import refusal

V1_BATCHES, V1_SUMS = (state_file.COMMITTED / f"v1-{kind}.parity" for kind in ("batches", "sums"))
FIGURES = json.loads((state_file.COMMITTED.parent / "state.json").read_text())


def save(client, job, folder, version=2):
    path = folder / f"{job}.parity"
    path.write_bytes(client.request("save", job=job, format=version).payload)
    return path


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-12)


def cell_sums(pictures, side):
    """Over the last three axes."""
    rows = np.add.reduceat(pictures, np.arange(0, pictures.shape[-3], side), axis=-3)
    return np.add.reduceat(rows, np.arange(0, pictures.shape[-2], side), axis=-2)


@pytest.mark.parametrize("name", FIGURES)
def test_a_version_1_file_opens_with_its_exact_figures(client, name):
    path = state_file.COMMITTED / name
    client.request("load", path.read_bytes(), job="job")
    for status in (ctl_json("status", path), client.status("job")):
        assert {key: status[key] for key in FIGURES[name]} == FIGURES[name]
    assert np.array_equal(client.picture("job")[0], state_file.read(path).mean)


@pytest.mark.parametrize("path", [V1_BATCHES, V1_SUMS])
def test_load_then_save_changes_no_byte(client, path):
    client.request("load", path.read_bytes(), job="job")
    assert client.request("save", job="job").payload == path.read_bytes()


def test_a_version_1_file_still_answers_questions(client):
    done = ctl("furnace", V1_BATCHES, expect=1)
    assert "non-finite" in done.stdout and "(3, 2)" in done.stdout
    client.request("load", V1_BATCHES.read_bytes(), job="old")
    for _, frame, samples, index in BATCHES:
        client.push("new", frame, samples=samples, pair_index=index)
    result = client.ask("new", ref="old", method="sequential", paired=True, allow_nonfinite=True)
    assert result["pairs"] == 5 and result["difference"]["relative"] == [0, 0, 0]


@pytest.mark.parametrize("written", ["at release", 1, 2])
def test_the_documented_format_holds_what_was_pushed(client, tmp_path, written):
    for source, frame, samples, index in BATCHES:
        client.push("job", frame, source=source, samples=samples, pair_index=index, chromaticities=REC_709)
    state = state_file.read(V1_BATCHES if written == "at release" else save(client, "job", tmp_path, written))
    assert state.version == (2 if written == 2 else 1)
    frames, weights = np.array([batch[1] for batch in BATCHES]), np.array([batch[2] for batch in BATCHES])

    def moment(values, power):
        return np.tensordot(weights, (values - np.average(values, 0, weights)) ** power, 1)

    assert (state.width, state.height, state.kind, state.has_colour) == (17, 9, 0, 1)
    assert (state.pushes, state.samples, state.least, state.repeated) == (6, 38, 2, 1)
    assert state.chromaticities == np.float32(REC_709).tolist()
    assert_close(state.reciprocals, (1 / weights).sum())
    sources = state.sources[["name", "pushes", "samples"]].tolist()
    assert sources == [(b"left", 3, 16), (b"right", 2, 6), (b"third", 1, 16)]
    assert (
        state.milestones["samples"].tolist() == state.arrivals["samples"].tolist() == list(weights.cumsum())
    )
    assert_close(state.mean, np.average(frames, 0, weights))
    assert_close(state.m2, moment(frames, 2))
    for level, side in enumerate((8, 16, 32)):
        cells = cell_sums(frames, side) / cell_sums(np.ones_like(frames), side)
        expected = [np.average(cells, 0, weights), moment(cells, 2), moment(cells, 3)]
        assert_close([levels[level] for levels in state.cell_moments], expected)
    assert state.pair_indices == [0, 1, 2, 32, 33]
    assert [group[:3] for group in state.pair_groups] == [(0, 1, 4), (1, 1, 4), (2, 1, 8), (32, 2, 6)]
    assert_close(state.pair_groups[3][3], cell_sums(2 * frames[3] + 4 * frames[4], 8))


def test_the_documented_format_holds_incidents_and_sums():
    state = state_file.read(V1_BATCHES)
    assert (state.sealed, state.nonfinite, state.torn, state.lossy) == (1, 1, 0, 1)
    assert state.first_nonfinite.endswith(b"(3, 2)")
    state = state_file.read(V1_SUMS)
    assert (state.kind, state.pushes, state.samples, len(state.pair_groups)) == (1, 3, 12, 0)
    assert_close([state.mean, state.m2], [SAMPLES.mean(axis=0), 12 * SAMPLES.var(axis=0)])


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_a_saved_job_answers_as_the_job_did_with_no_daemon(daemon, client, tmp_path, method):
    for job, seed, truth in [("ref", 1, 1), ("test", 2, 1.2)]:
        for frame in noisy_frames(seed, 12, truth):
            client.push(job, frame, samples=16)
        daemon.ctl("save", job, tmp_path / f"{job}.parity")
    ref, test = tmp_path / "ref.parity", tmp_path / "test.parity"

    def figures(ask, *words):
        result = ask(*words, "--method", method, expect=1)
        return {key: result[key] for key in ("verdict", "image", "difference", "regions", "warning_codes")}

    live = figures(daemon.json, "compare", "ref", "test")
    assert live == figures(ctl_json, "compare", ref, test) == figures(daemon.json, "compare", ref, "test")
    assert figures(daemon.json, "furnace", "test") == figures(ctl_json, "furnace", test)
    assert ctl_json("status", test)["mean"] == client.status("test")["mean"]
    assert [status["job"] for status in client.jobs()] == ["ref", "test"]


def test_a_loaded_job_goes_on_to_the_same_bits_and_keeps_its_seal(daemon, client, tmp_path):
    frames, path = noisy_frames(3, 4), tmp_path / "half.parity"
    for frame in frames[:2]:
        client.push("whole", frame)
    daemon.ctl("seal", "whole")
    daemon.ctl("save", "whole", path)
    daemon.ctl("load", "resumed", path)
    assert "--replace" in daemon.ctl("load", "resumed", path, expect=2).stderr
    daemon.ctl("load", "resumed", path, "--replace")
    for job in ("whole", "resumed"):
        assert (
            "sealed" in daemon.ctl("push", job, write_batches(tmp_path / "rest", frames[2:]), expect=2).stderr
        )
        daemon.ctl("seal", job, "--undo")
        daemon.ctl("push", job, tmp_path / "rest")
    assert client.picture("resumed").tobytes() == client.picture("whole").tobytes()


@pytest.fixture
def shards(client, tmp_path):
    """Three files, and the job "whole" that took all their pushes."""
    for index, frame in enumerate(noisy_frames(4, 40, shape=(13, 21, 3))):
        for job in ("whole", f"shard{index % 3}"):
            client.push(job, frame, source=f"node{2 - index % 3}", samples=1 + index % 5, pair_index=index)
    return [save(client, f"shard{number}", tmp_path) for number in range(3)]


def test_merge_equals_one_job_and_its_order_changes_no_bit(client, shards, tmp_path):
    merged, contents = tmp_path / "merged.parity", set()
    for order in itertools.permutations(shards):
        ctl("merge", merged, *order)
        contents.add(merged.read_bytes())
    assert len(contents) == 1
    got, whole = state_file.read(merged), state_file.read(save(client, "whole", tmp_path))
    assert (got.pushes, got.samples, len(got.sources), got.pair_indices) == (40, 120, 3, list(range(40)))
    assert_close([got.mean, got.m2], [whole.mean, whole.m2])
    for ours, theirs in zip(sum(got.cell_moments, []), sum(whole.cell_moments, []), strict=True):
        assert_close(ours, theirs)
    for ours, theirs in zip(got.pair_groups, whole.pair_groups, strict=True):
        assert ours[:3] == theirs[:3]
        assert_close(ours[3], theirs[3])


def test_merge_refuses_what_would_count_twice_or_differs(client, shards, tmp_path):
    both, out = tmp_path / "both.parity", tmp_path / "out.parity"
    ctl("merge", both, *shards[:2])
    out.write_text("precious")
    ones = np.ones((13, 21, 3))
    client.push("index", ones, pair_index=0)
    client.push_sums("sums", ones, ones, 1)
    for other, cause in [
        (both, "source 'node1' would be counted twice"),
        (shards[0], "source 'node2' would be counted twice"),
        (save(client, "index", tmp_path), "pair index 0"),
        (save(client, "sums", tmp_path), "one kind"),
        (V1_BATCHES, "sizes differ"),
        (tmp_path / "missing.parity", "missing.parity"),
    ]:
        assert cause in ctl("merge", out, both, other, expect=2).stderr
    assert out.read_text() == "precious"


def test_a_shard_that_met_only_nan_spoils_the_merge(client, shards, tmp_path):
    for source in ("a", "z"):  # merged first, then last
        refusal(client.push, source, np.full((13, 21, 3), np.nan), source=source)
        status = ctl_json("merge", tmp_path / "out.parity", save(client, source, tmp_path), shards[0])
        assert status["nonfinite"] == 1 and status["mean"] == pytest.approx(client.status("shard0")["mean"])
        ctl("furnace", tmp_path / "out.parity", expect=1)


@pytest.mark.parametrize("damage", [*state_file.DAMAGE, "newer"])
def test_an_unreadable_file_is_refused_by_name_and_changes_nothing(daemon, client, tmp_path, damage):
    good, path = V1_SUMS.read_bytes(), tmp_path / "bad.parity"
    bad = state_file.with_version(good, 3) if damage == "newer" else state_file.DAMAGE[damage](good)
    path.write_bytes(bad)
    client.request("load", good, job="job")
    for words in [
        ("status",),
        ("furnace",),
        ("merge", tmp_path / "out.parity"),
        ("load", "--replace", "job"),
    ]:
        message = daemon.ctl(*words, path, expect=2).stderr
        assert str(path) in message and ("upgrade parity" in message) == (damage == "newer")
    assert refusal(client.request, "load", bad, job="new").code == (
        "version" if damage == "newer" else "format"
    )
    assert client.request("save", job="job").payload == good
    assert [status["job"] for status in client.jobs()] == ["job"] and path.read_bytes() == bad


def test_a_failed_save_keeps_the_old_file(daemon, tmp_path):
    path = tmp_path / "out.parity"
    path.write_text("precious")
    daemon.ctl("save", "missing", path, expect=2)
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]
