"""Format 2: its committed files, sections from a later release, and what no file may hold."""

import math
import struct

import numpy as np
import pytest
from support import state_file
from support.product import PARITYD, ctl, ctl_json, run
from support.state_file import COMMITTED, from_sections, sections_of, with_section
from support.state_samples import CHANNEL_NAMES, LAYERED_BATCHES, LAYERS, pattern, push_layers
from support.wire import Client, refusal

LAYERED, PICTURE, PLAIN = (COMMITTED / f"{name}.parity" for name in ("v2-layers", "v2-picture", "v1-sums"))


def saved(client, job="job"):
    return client.request("save", job=job, format=2).payload


def with_added(data, optional, place=3):
    sections = sections_of(data)
    sections.insert(place, ("cpu seconds", optional, bytes(range(21))))
    return from_sections(sections)


@pytest.mark.parametrize("written", ["committed", "today"])
def test_the_documented_format_holds_layers(client, tmp_path, written):
    path = LAYERED
    if written == "today":
        for frame, samples, index in LAYERED_BATCHES:
            push_layers(client, "job", frame, samples=samples, pair_index=index, channel_names=CHANNEL_NAMES)
        (path := tmp_path / "job.parity").write_bytes(saved(client))
    state = state_file.read(path)
    frames, weights, _ = map(np.array, zip(*LAYERED_BATCHES, strict=True))
    mean = np.average(frames, 0, weights)
    assert list(state.layers.items()) == list(LAYERS.items()) and state.channel_names == CHANNEL_NAMES
    np.testing.assert_allclose(
        [state.mean, state.m2], [mean, np.tensordot(weights, (frames - mean) ** 2, 1)], atol=1e-12
    )
    wholes = frames.mean(axis=(1, 2)) - mean.mean(axis=(0, 1))
    np.testing.assert_allclose(
        [levels[-1][0, 0] for levels in state.cell_moments],
        [mean.mean(axis=(0, 1)), weights @ wholes**2, weights @ wholes**3],
        atol=1e-12,
    )
    np.testing.assert_allclose(state.pair_groups[1][3][0, 0], weights[1] * frames[1, :8, :8].sum(axis=(0, 1)))


def test_a_committed_picture_is_still_exact_and_takes_no_push(client):
    state = state_file.read(PICTURE)
    assert state.origin == 4 and np.array_equal(state.mean, pattern(0)) and not state.m2.any()
    client.request("load", PICTURE.read_bytes(), job="job")
    assert "finished picture" in refusal(client.push, "job", pattern(0)).message


@pytest.mark.parametrize("path", [LAYERED, PICTURE, COMMITTED / "v2-folds.parity"])
def test_load_then_save_changes_no_byte(client, path):
    client.request("load", path.read_bytes(), job="job")
    assert saved(client) == path.read_bytes()


@pytest.mark.parametrize("name", ["v1-sums", "v1-batches"])
def test_a_plain_job_loses_nothing_between_the_formats_and_hardly_grows(client, name):
    old = (COMMITTED / f"{name}.parity").read_bytes()
    client.request("load", old, job="job")
    client.request("load", new := saved(client), job="again")
    assert client.request("save", job="again").payload == old
    assert new[8] == 2 and len(new) < len(old) + 400


@pytest.mark.parametrize("place", [0, 3, 100])
def test_an_optional_section_is_skipped_and_not_passed_on(client, tmp_path, place):
    path = tmp_path / "later.parity"
    path.write_bytes(with_added(LAYERED.read_bytes(), True, place))
    assert ctl_json("status", path)["mean"] == ctl_json("status", LAYERED)["mean"]
    client.request("load", path.read_bytes(), job="job")
    assert saved(client) == LAYERED.read_bytes()


def test_a_stored_job_keeps_such_a_section_until_it_changes(daemon):
    later, stored = with_added(LAYERED.read_bytes(), True), daemon.state / "job.parity"
    daemon.stop()
    stored.write_bytes(later)
    daemon.start().ctl("furnace", "job", expect=None)
    daemon.stop()
    assert stored.read_bytes() == later
    with Client(daemon.start().socket) as client:
        push_layers(client, "job", LAYERED_BATCHES[0][0])
        client.request("flush", job="job")
    assert (
        b"cpu seconds" not in stored.read_bytes()
        and state_file.read(stored).pushes == len(LAYERED_BATCHES) + 1
    )


def test_a_required_section_is_refused_as_newer_even_in_place_of_the_pixels(daemon):
    later = with_added(with_section(LAYERED.read_bytes(), "pixels", None), False)
    with Client(daemon.socket) as client:
        refused = refusal(client.request, "load", later, job="job")
    assert (
        refused.code == "version" and "'cpu seconds'" in refused.message and "damaged" not in refused.message
    )
    daemon.stop()
    (stored := daemon.state / "job.parity").write_bytes(later)
    assert (
        "'cpu seconds'"
        in run(PARITYD, "--socket", daemon.socket, "--state-dir", daemon.state, expect=2).stderr
    )
    assert stored.read_bytes() == later


def test_no_flipped_bit_is_taken_for_a_newer_release(client):
    data = PICTURE.read_bytes()
    for offset in [*range(600), *range(600, len(data), 97)]:
        assert refusal(client.request, "load", state_file.flip(data, offset), job="job").code == "format", (
            offset
        )


def layer(name, channels):
    return struct.pack("<64sI", name, channels)


def noise(origin, dof=math.inf):
    return struct.pack("<IIdd", origin, 0, dof, 0)


@pytest.mark.parametrize(
    ("path", "name", "content", "cause"),
    [
        (LAYERED, "shape", None, "'shape' is missing"),
        (LAYERED, "pixels", None, "'pixels' is missing"),
        (LAYERED, "pair indices", None, "pair groups"),
        (LAYERED, "milestones", None, "totals"),
        (LAYERED, "sources", None, "do not add up"),
        (LAYERED, "shape", struct.pack("<3I", 16384, 16384, 0), "impossible size"),
        (LAYERED, "shape", struct.pack("<3I", 0, 9, 0), "impossible"),
        (LAYERED, "totals", bytes(33), "'totals' has an impossible size"),
        (LAYERED, "arrivals", bytes(16 * 17), "'arrivals' has an impossible size"),
        (LAYERED, "channels", bytes(32), "layers"),
        (LAYERED, "layers", layer(b"a", 4) + layer(b"a", 5), "layers"),
        (LAYERED, "layers", layer(b"a", 9) + layer(b"b", 0), "layers"),
        (LAYERED, "layers", layer(b"a", 10) + layer(b"b", 2**32 - 1), "layers"),
        (LAYERED, "layers", layer(b"a\x1b[2J", 9), "layers"),
        (LAYERED, "layers", layer(b"a" * 64, 9), "layers"),
        (PICTURE, "noise", noise(0), "noise"),
        (PICTURE, "noise", noise(5), "noise"),
        (PICTURE, "noise", noise(1, math.nan), "noise"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_impossible_section_is_damage(client, path, name, content, cause):
    refused = refusal(client.request, "load", with_section(path.read_bytes(), name, content), job="job")
    assert refused.code == "format" and cause in refused.message


@pytest.mark.parametrize("name", [*state_file.CELL_SECTIONS, "pixels", "pair groups"])
def test_a_nan_in_the_last_plane_is_damage(client, name):
    data = LAYERED.read_bytes()
    content = next(content for other, _, content in sections_of(data) if other == name)
    spoilt = with_section(data, name, content[:-8] + struct.pack("<d", math.nan))
    assert "impossible values" in refusal(client.request, "load", spoilt, job="job").message


def test_sections_come_once_and_in_order(client):
    sections = sections_of(LAYERED.read_bytes())
    for wrong in (sections[::-1], sections + sections[-1:]):
        assert "out of order" in refusal(client.request, "load", from_sections(wrong), job="job").message


def test_a_file_whose_main_layer_is_not_first_keeps_each_layer_s_pixels(client, tmp_path):
    """As when a release changes which names count as the main picture."""
    data = with_section(LAYERED.read_bytes(), "layers", layer(b"x", 3) + layer(b"beauty", 1) + layer(b"y", 5))
    client.request("load", data, job="job")
    (path := tmp_path / "job.parity").write_bytes(saved(client))
    before, after, order = state_file.read(LAYERED), state_file.read(path), [3, 0, 1, 2, *range(4, 9)]
    assert list(after.layers) == ["beauty", "x", "y"]
    np.testing.assert_equal(after.mean, before.mean[..., order])
    np.testing.assert_equal(after.cell_moments[2][0], before.cell_moments[2][0][..., order])
    np.testing.assert_equal(after.pair_groups[1][3], before.pair_groups[1][3][..., order])


def test_a_finished_picture_is_not_merged(tmp_path):
    assert "finished picture" in ctl("merge", tmp_path / "out.parity", PICTURE, PLAIN, expect=2).stderr
