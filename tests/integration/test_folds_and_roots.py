"""What a job keeps for the pattern test and the regression method, through pushes, files and merges."""

import math
import struct

import numpy as np
import pytest
from support import state_file
from support.product import ctl
from support.state_file import COMMITTED, grey, sections_of, with_section
from support.state_samples import LAYERED_BATCHES, pattern, push_layers
from support.wire import refusal

FOLDED, RELEASED = COMMITTED / "v2-folds.parity", COMMITTED / "v1-batches.parity"


@pytest.fixture
def save(client, tmp_path):
    def save(job, format=2):
        (path := tmp_path / f"{job}.parity").write_bytes(
            client.request("save", job=job, format=format).payload
        )
        return path

    return save


def merged(paths):
    ctl("merge", out := paths[0].with_name("merged.parity"), *paths)
    return state_file.read(out)


def assert_holds(state, frames, weights, folds):
    """Of RGB frames. Roots are taken as float32."""
    frames, weights, folds = np.array(frames, np.float32), np.array(weights), np.array(folds)
    rows, columns = state_file.lattice_pixels(state.width, state.height)
    assert sorted(state.folds) == sorted(set(folds))
    for number, (samples, planes) in state.folds.items():
        mine = folds == number
        assert samples == weights[mine].sum()
        expected = np.average(grey(frames[mine][:, rows, columns]), 0, weights[mine])
        np.testing.assert_allclose(planes[0], expected, atol=2e-6)
    assert (state.root_pushes, state.root_samples) == (len(frames), weights.sum())
    roots = np.sign(frames) * np.abs(frames.astype(float)) ** 0.25
    for level, (side, *shape) in enumerate(state_file.level_shapes(state.width, state.height)):
        for y, x in {(0, 0), (shape[0] // 2, shape[1] // 2), (shape[0] - 1, shape[1] - 1)}:
            cell = roots[:, y * side : (y + 1) * side, x * side : (x + 1) * side].mean(axis=(1, 2))
            mean = np.average(cell, 0, weights)
            np.testing.assert_allclose(
                [moment[level][y, x, :3] for moment in state.root_moments],
                [mean, weights @ (cell - mean) ** 2, weights @ (cell - mean) ** 3],
                atol=2e-5,
            )


def noisy(count, width=17, height=9):
    return np.random.default_rng(count).uniform(-1, 2, (count, height, width, 3))


@pytest.mark.parametrize(
    ("width", "height", "count"), [(17, 9, 35), (1, 1, 3), (1031, 517, 2), (2051, 1029, 1)]
)
def test_pushes_are_dealt_in_turn_on_every_lattice(client, save, width, height, count):
    frames, weights = noisy(count, width, height), 1 + np.arange(count) % 3
    for frame, samples in zip(frames, weights.tolist(), strict=True):
        client.push("job", frame, samples=samples)
    assert_holds(state_file.read(save("job")), frames, weights, np.arange(count) % 16)


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_sums_count_as_their_mean(client, save, type):
    frames, weights = noisy(3), [3, 1, 7]
    for frame, samples in zip(frames, weights, strict=True):
        client.push_sums("job", samples * frame, samples * (frame**2 + 1), samples, type)
    assert_holds(state_file.read(save("job")), frames, weights, range(3))


@pytest.mark.parametrize("written", ["committed", "today"])
def test_each_plane_has_its_own(client, save, written):
    for frame, samples, index in LAYERED_BATCHES:
        push_layers(client, "job", frame, samples=samples, pair_index=index)
    state = state_file.read(FOLDED if written == "committed" else save("job"))
    frames, weights, indices = map(np.array, zip(*LAYERED_BATCHES, strict=True))
    assert_holds(state, frames[..., :3], weights, indices)
    for plane, channels in enumerate([[0, 1, 2], [3], [4, 5, 6], [7, 8]]):
        np.testing.assert_allclose(state.folds[2][1][plane], grey(frames[2][..., channels]), atol=1e-6)
    whole = np.average((frames**0.25).mean(axis=(1, 2)), 0, weights)
    np.testing.assert_allclose(state.root_moments[0][-1][0, 0], whole, rtol=1e-6)


@pytest.mark.parametrize("sizes", [[1] * 100, [3, 20, 1, 7]])
def test_merged_shards_fill_the_folds_as_one_job_would(client, save, sizes):
    frames = noisy(sum(sizes))
    shards = np.repeat([f"shard{number:03}" for number in range(len(sizes))], sizes).tolist()
    for frame, shard in zip(frames, shards, strict=True):
        client.push(shard, frame, samples=4, source=shard)
    state = merged([save(shard) for shard in sorted(set(shards))])
    assert_holds(state, frames, [4] * len(frames), np.arange(len(frames)) % 16)


def test_a_paired_push_keeps_its_fold_through_a_merge(client, save):
    frames, indices = noisy(5), np.array([3, 40, 19, 0, 7])
    for frame, index, job in zip(frames, indices.tolist(), "aabbb", strict=True):
        client.push(job, frame, samples=2, source=job, pair_index=index)
    assert_holds(merged([save("a"), save("b")]), frames, [2] * 5, indices % 16)


@pytest.mark.parametrize("source", ["a", "z"])  # merged before the released job, or after
def test_a_released_job_has_those_of_its_later_pushes_alone(client, save, source):
    frames = [pattern(7), pattern(8)]
    client.request("load", RELEASED.read_bytes(), job="old")
    client.request("seal", job="old", sealed=False)
    before = state_file.read(save("old"))
    assert not before.folds and not before.root_moments
    for frame in frames:
        client.push("old", frame, samples=4, source=source)
        client.push("new", frame, samples=4, source=source)
    for state in (state_file.read(save("old")), merged([save("new"), RELEASED])):
        assert state.pushes == before.pushes + 2
        assert_holds(state, frames, [4, 4], [0, 1])


def test_format_1_leaves_them_out(client, save):
    client.push("job", pattern(0))
    old = state_file.read(save("job", format=1))
    assert old.version == 1 and np.array_equal(old.mean, pattern(0)) and not old.folds


def patched(offset, layout, *values):
    new = struct.pack(layout, *values)
    return lambda old: old[:offset] + new + old[offset:][len(new) :]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("folds", lambda old: None, "do not match"),
        ("roots", lambda old: None, "do not match"),
        ("root totals", lambda old: None, "folds are impossible"),
        ("root totals", patched(0, "<Q", 5), "totals"),
        ("root totals", patched(8, "<Q", 17), "totals"),
        ("root totals", patched(24, "<d", math.nan), "totals"),
        ("folds", patched(0, "<Q", 16), "folds are impossible"),
        ("folds", patched(0, "<Q", 1), "folds are impossible"),
        ("folds", patched(8, "<Q", 0), "folds are impossible"),
        ("folds", patched(8, "<Q", 5), "do not match"),
        ("folds", patched(-4, "<f", math.inf), "impossible values"),
        ("roots", patched(0, "<d", 1e20), "impossible values"),
        ("roots", patched(-8, "<d", math.nan), "impossible values"),
    ],
)
def test_impossible_ones_are_damage(client, name, change, cause):
    data = FOLDED.read_bytes()
    content = next(content for other, _, content in sections_of(data) if other == name)
    refused = refusal(client.request, "load", with_section(data, name, change(content)), job="job")
    assert refused.code == "format" and cause in refused.message
