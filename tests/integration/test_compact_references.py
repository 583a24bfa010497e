"""What `check --update` stores is no larger than in format 1, and serves every method."""

import math
import struct

import numpy as np
import pytest
from support import state_file
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json
from support.state_file import COMMITTED, sections_of, with_section
from support.state_samples import LAYERED_BATCHES, LAYERS
from support.wire import refusal

COMPACT = COMMITTED / "v2-compact.parity"


def bless(suite, batches, keys=""):
    suite.write(f"[box]\ngate = compare\nreference = box.parity\ncommand = cp {batches}/* {{output}}\n{keys}")
    suite.run("--update")
    return suite.folder / "box.parity"


def in_format_1(client, batches, tmp_path):
    ctl("save", batches, exact := tmp_path / "exact.parity")
    client.request("load", exact.read_bytes(), job="exact")
    return client.request("save", job="exact").payload


@pytest.mark.parametrize(
    ("height", "width", "count"),
    [(1, 1, 4), (2, 2, 4), (9, 9, 2), (9, 9, 40), (1, 999, 16), (999, 2, 3), (64, 96, 32), (256, 257, 4)],
)
def test_it_is_no_larger_than_in_format_1(suite, client, tmp_path, height, width, count):
    batches = write_batches(tmp_path / "batches", noisy_frames(1, count, shape=(height, width, 3)))
    stored = bless(suite, batches)
    assert stored.stat().st_size <= len(in_format_1(client, batches, tmp_path))
    assert len(state_file.read(stored).folds) == min(count, 16)
    assert suite.case("--update")["summary"] == "box.parity is unchanged"


@pytest.mark.parametrize(("method", "status", "rooted"), [("block", "pass", 0), ("regression", "updated", 8)])
def test_an_update_gives_a_released_reference_what_its_method_needs(
    suite, client, tmp_path, method, status, rooted
):
    batches = write_batches(tmp_path / "batches", noisy_frames(1, 8))
    stored = bless(suite, batches, f"method = {method}")
    stored.write_bytes(in_format_1(client, batches, tmp_path))
    assert suite.case("--update")["status"] == status and state_file.read(stored).root_pushes == rooted


@pytest.mark.parametrize("exposure", [1, 1e-25, 1e30])
def test_a_picture_without_noise_passes_against_itself(suite, tmp_path, exposure):
    batches = write_batches(tmp_path / "batches", [noisy_frames(1, 1)[0] * exposure] * 16)
    stored = bless(suite, batches)
    for options in (["--floor=0"], ["--block=3"], ["--method=sequential"], ["--method=regression"]):
        assert ctl_json("compare", stored, batches, *options)["verdict"] == "pass"


def test_the_same_seeds_pass_though_rounding_is_all_that_differs(suite, tmp_path):
    """Pixels of two values are rounded alike in many folds, unless that is done at random."""
    frames = 0.1 + np.random.default_rng(1).binomial(1, 0.1, (16, 128, 128, 1)).repeat(3, 3)
    bless(suite, write_batches(tmp_path / "batches", frames), "method = sequential\npaired = true")
    assert suite.case()["status"] == "pass"


@pytest.mark.parametrize("method", ["sequential", "regression"])
def test_it_finds_defects_finer_than_a_block(suite, shared, method):
    scene = shared / "data/cycles-detail/detail"
    stored = bless(suite, scene / "baseline")
    for name in ("filter_2", "shift_quarter", "texture_flipped", "texture_nearest", "sobol"):
        ours, exact = (
            ctl_json("compare", ref, scene / name, "--method", method, expect=None)
            for ref in (stored, scene / "baseline")
        )
        assert ours["verdict"] == exact["verdict"] and (name == "sobol" or ours["verdict"] == "fail"), name
        assert ours.get("pattern", {}).get("clarity") == pytest.approx(
            exact.get("pattern", {}).get("clarity"), rel=0.02
        )


def test_the_committed_one_reads_as_documented(client, tmp_path):
    client.request("load", COMPACT.read_bytes(), job="job")
    (loaded := tmp_path / "loaded.parity").write_bytes(client.request("save", job="job", format=2).payload)
    exact = state_file.read(COMMITTED / "v2-folds.parity")
    for state in map(state_file.read, (COMPACT, loaded)):
        assert state.layers == LAYERS and state.root_pushes == len(LAYERED_BATCHES)
        np.testing.assert_allclose(state.mean, exact.mean, rtol=2**-29)
        np.testing.assert_allclose(state.m2, exact.m2, rtol=2**-13)
        for ours, theirs in zip(
            *(sum(s.cell_moments + s.root_moments, []) for s in (state, exact)), strict=True
        ):
            np.testing.assert_allclose(ours, theirs, rtol=2**-13)
        for number, (samples, planes) in exact.folds.items():
            assert state.folds[number][0] == samples
            np.testing.assert_allclose(state.folds[number][1], planes, atol=2 / 127)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("compact cells", lambda old: None, "'compact cells' is missing"),
        ("compact pixels", lambda old: None, "is missing"),
        ("compact folds", lambda old: None, "do not match"),
        ("compact cells", lambda old: old[:-3] + b"\xff" * 3, "impossible values"),
        ("compact pixels", lambda old: old[:-3] + b"\xff" * 3, "impossible values"),
        ("compact folds", lambda old: old[:-20] + struct.pack("<f16x", math.nan), "impossible values"),
        ("compact folds", lambda old: struct.pack("<2Q", 2**63 + 4, 2**63 + 2) + old[16:], "do not match"),
    ],
)
def test_an_impossible_one_is_damage(client, name, change, cause):
    data = COMPACT.read_bytes()
    content = next(content for other, _, content in sections_of(data) if other == name)
    refused = refusal(client.request, "load", with_section(data, name, change(content)), job="job")
    assert refused.code == "format" and cause in refused.message
