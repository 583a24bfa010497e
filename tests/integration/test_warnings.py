"""Each situation in which the block method misleads is named, and a healthy job raises nothing."""

import numpy as np
import pytest
from reference import scenarios
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json


@pytest.fixture
def judge(tmp_path):
    """Compares two lists of frames, or tests one as a furnace."""

    def run(*sides, options=()):
        folders = [write_batches(tmp_path / str(place), frames) for place, frames in enumerate(sides)]
        return ctl_json("compare" if len(sides) == 2 else "furnace", *folders, *options, expect=None)

    return run


def simulate(sampler, count, seed):
    rng = np.random.default_rng(seed)
    return [sampler(rng, scenarios.SCENE, 4, 3) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_a_healthy_pair_raises_none(judge, seed):
    result = judge(simulate(scenarios.path, 16, seed), simulate(scenarios.path, 16, seed + 50))
    assert (result["verdict"], result["warnings"]) == ("pass", [])


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_a_job_with_nan_fails_unless_overridden(judge, method):
    frames = noisy_frames(1, 40, spp=4096)
    frames[3][5, 7, 1] = np.nan
    result = judge(frames, options=["--method", method])
    assert result["verdict"] == "fail"
    assert "(7, 5)" in result["summary"]
    result = judge(frames, options=["--method", method, "--spp=4096", "--allow-nonfinite"])
    assert (result["verdict"], result["warning_codes"]) == ("pass", ["nonfinite"])


def test_an_all_nan_furnace_never_passes(judge):
    frames = [np.full((8, 8, 3), np.nan)] * 3
    assert judge(frames)["verdict"] == "fail"
    assert judge(frames, options=["--allow-nonfinite"])["error"] == "too_few"


def test_many_blocks_fail_by_chance(judge):
    # 3 x 4096 tests at z = 4.5, each failing 6.8e-6 of the time.
    result = judge(noisy_frames(1, 3, shape=(512, 512, 3)))
    assert (
        "about 0.084 are expected to fail by chance"
        in result["warnings"][result["warning_codes"].index("chance")]
    )


@pytest.mark.parametrize("name", ["filter2", "denoise7", "shared_image", "shared_tiles"])
def test_correlated_pixels(judge, name):
    ref, test, *_ = scenarios.NULL[name]
    sides = simulate(ref, 16, 1), simulate(test, 16, 2)
    assert "correlated" in judge(*sides)["warning_codes"]
    assert "correlated" not in judge(*sides, options=["--method=sequential"])["warning_codes"]
    assert "correlated" in judge(*sides, options=["--method=sequential", "--independent"])["warning_codes"]


def test_fireflies_with_unequal_noise(judge):
    sampler = scenarios.fireflies(0.2, 30)
    assert "fireflies" in judge(simulate(sampler, 64, 1), simulate(sampler, 8, 2))["warning_codes"]


def test_too_few_samples(judge):
    result = judge(noisy_frames(1, 2, spp=1), noisy_frames(2, 2, 1.03, spp=1))
    assert (result["verdict"], result["warning_codes"]) == ("pass", ["few_samples"])
    assert result["visible"]["image"] > 0.03


def test_a_pass_that_rests_on_the_allowance(judge):
    test = simulate(scenarios.path, 4, 2)
    for frame in test:
        frame[64:72, 32:40] = 0
    result = judge(simulate(scenarios.path, 4, 1), test)
    assert (result["verdict"], result["failed"]) == ("pass", 1)
    assert "(32, 64)" in result["warnings"][result["warning_codes"].index("allowance")]


def test_a_dark_picture(judge):
    result = judge(noisy_frames(1, 8, 1e-3), noisy_frames(2, 8, 1.2e-3))
    assert (result["verdict"], result["warning_codes"]) == ("pass", ["dark"])


def test_the_same_seed_twice(judge):
    result = judge(noisy_frames(1, 4) * 3, noisy_frames(2, 1) * 4)
    repeats = [text for text in result["warnings"] if "repeat an earlier frame" in text]
    assert [text.split(" pushes")[0] for text in repeats] == ["8 of the 12", "3 of the 4"]


def test_a_noise_free_scene_repeats_honestly(judge):
    assert judge([np.ones((8, 8, 3))] * 4)["warnings"] == []


def test_one_noisy_frame_on_both_sides_does_not_pass_quietly(judge):
    result = judge(noisy_frames(1, 1) * 4, noisy_frames(1, 1) * 4)
    assert (result["verdict"], result["warning_codes"]) == ("pass", ["repeated"] * 2)


def test_both_sides_share_their_seeds(judge):
    assert "shared_frames" in judge(noisy_frames(1, 4), noisy_frames(1, 6))["warning_codes"]


def test_float32_sums_cancel(tmp_path):
    samples = np.random.default_rng(1).normal(1, 0.001, (1024, 16, 16, 3)).astype(np.float32)
    write_pfm(tmp_path / "sum.pfm", samples.cumsum(0)[-1])
    write_pfm(tmp_path / "sum_sq.pfm", (samples * samples).cumsum(0)[-1])
    assert "cancellation" in ctl_json("furnace", tmp_path, "--samples", 1024, expect=None)["warning_codes"]
    assert "--samples" in ctl("furnace", tmp_path, expect=2).stderr


@pytest.mark.parametrize(
    ("scene", "variant", "codes"),
    [
        ("cornell", "sobol", []),
        ("cornell", "sample_offset", []),
        ("cornell", "scrambling_0.1", ["correlated"]),
    ],
)
def test_real_renders(shared, scene, variant, codes):
    folder = shared / "data/cycles" / scene
    assert ctl_json("compare", folder / "baseline", folder / variant, expect=None)["warning_codes"] == codes


def test_real_fireflies(shared, daemon):
    folder = shared / "data/cycles/caustic"
    daemon.ctl("push", "few", *sorted((folder / "sobol").iterdir())[:16])
    assert "fireflies" in daemon.json("compare", folder / "baseline", "few", expect=None)["warning_codes"]
