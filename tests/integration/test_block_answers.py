"""The block method's exact answers, on files and through the daemon."""

import json

import numpy as np
import pytest
from reference import block
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ROOT, ctl_json

DATA = ROOT / "tests/data"
CASES = json.loads((DATA / "block.json").read_text())
EXIT = {"pass": 0, "fail": 1}


def assert_matches(actual, expected):
    """Counts exactly, and reals to 1e-9 relative plus 1e-9 absolute."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_matches(actual[key], value)
    elif isinstance(expected, str):
        assert actual == expected
    else:
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


@pytest.fixture(params=CASES, ids=lambda case: case["name"])
def case(request):
    case = request.param
    data = request.getfixturevalue("shared") / "data" if case["name"].startswith("cycles") else DATA
    sides = {role: case[role] for role in ("ref", "test") if case[role]}
    options = [f"--{name}={value}" for name, value in case["options"].items()]
    return data, sides, ["compare" if case["ref"] else "furnace", *options], case["result"]


def test_the_project_has_all_42_cases(shared):
    assert len(CASES) == 42
    assert json.loads((shared / "data/block.json").read_text()) == CASES


def test_on_files(case):
    data, sides, words, expected = case
    for role, side in sides.items():
        if "batches" in side:
            words.append(data / side["batches"])
        else:
            words += [
                (data / side["sum"]).parent,
                "--ref-samples" if role == "ref" else "--samples",
                side["samples"],
            ]
    assert_matches(ctl_json(*words, expect=EXIT[expected["verdict"]]), expected)


def test_through_the_daemon(case, daemon):
    data, sides, words, expected = case
    for role, side in sides.items():
        if "batches" in side:
            daemon.ctl("push", role, data / side["batches"])
        else:
            daemon.ctl(
                "push",
                role,
                "--sum",
                data / side["sum"],
                "--sum-sq",
                data / side["sum_sq"],
                "--samples",
                side["samples"],
            )
    assert_matches(daemon.json(*words, *sides, expect=EXIT[expected["verdict"]]), expected)


def numpy_stats(frames):
    accumulator = block.Accumulator(*frames[0].shape[:2])
    for frame in frames:
        accumulator.add(frame)
    return accumulator.stats()


@pytest.mark.parametrize("seed", range(8))
def test_random_sizes_and_options_agree_with_numpy(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = (*rng.integers(1, 70, 2), 3)
    truth = rng.uniform(0, 3, shape)
    ref, test = (
        noisy_frames(seed, 5, truth, shape=shape),
        noisy_frames(seed + 100, 3, truth * 1.03, shape=shape),
    )
    size, z = (8, 3, 16, 11)[seed % 4], rng.uniform(2, 5)
    expected = block.compare(numpy_stats(ref), numpy_stats(test), block=size, z=z)
    folders = write_batches(tmp_path / "ref", ref), write_batches(tmp_path / "test", test)
    assert_matches(ctl_json("compare", *folders, "--block", size, "--z", z, expect=None), expected)


def test_a_region_or_mask_equals_cropping(tmp_path):
    ref, test = noisy_frames(1, 4), noisy_frames(2, 4, 1.05)
    crop = np.s_[8:29, 16:45]
    expected = block.compare(
        numpy_stats([frame[crop] for frame in ref]), numpy_stats([frame[crop] for frame in test])
    )
    expected["worst"]["bx"] += 2
    expected["worst"]["by"] += 1
    mask = np.zeros_like(ref[0])
    mask[crop] = 1
    folders = write_batches(tmp_path / "ref", ref), write_batches(tmp_path / "test", test)
    for selection in (["--region", "16,8,29,21"], ["--mask", write_pfm(tmp_path / "mask.pfm", mask)]):
        assert_matches(ctl_json("compare", *folders, *selection, expect=None), expected)


def test_a_furnace_may_expect_a_colour(tmp_path):
    folder = write_batches(tmp_path / "job", noisy_frames(1, 8, np.array([0.2, 0.5, 2.0])))
    assert ctl_json("furnace", folder, "--expected", "0.2,0.5,2")["verdict"] == "pass"
    assert ctl_json("furnace", folder, "--expected", "0.2,0.4,2", expect=1)["worst"]["channel"] == 1
