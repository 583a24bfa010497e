"""Each situation in which the block method misleads is named, and a healthy job raises nothing."""

import numpy as np
import pytest
from reference import scenarios
from support.binding import client_fixture, needs_library  # noqa: F401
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


def test_a_flat_picture_may_repeat_though_one_frame_lost_a_sample(judge):
    frames = np.ones((16, 32, 48, 3), np.float32)
    frames[5, 7, 9] = 15 / 16
    assert "repeated" not in judge(noisy_frames(1, 16), frames)["warning_codes"]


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


@pytest.mark.parametrize("offset", [0, 1e-3, -1])
def test_a_signed_picture_is_correlated_only_if_it_is(judge, offset):
    truth = (-1.0) ** np.arange(48)[:, None]
    rng = np.random.default_rng(1)
    sides = truth + rng.normal(0, 0.1, (2, 16, 32, 48, 3))
    sides += offset + 1e-6 - sides.mean((1, 2, 3), keepdims=True)
    for options in ([], ["--method=sequential", "--independent"]):
        assert "correlated" not in judge(*sides, options=options)["warning_codes"]
    assert "correlated" in judge(*(sides + rng.normal(0, 0.007, (2, 16, 1, 1, 1))))["warning_codes"]


def test_a_furnace_with_only_rounding_for_noise_raises_none(judge, tmp_path):
    rng = np.random.default_rng(1)
    frames = 1 + 2e-5 * rng.gamma(0.3, 1, (32, 1, 1, 1)) + 1e-6 * rng.random((32, 32, 48, 3))
    frames[-2, 3, 3] -= 1e-2
    for method in ("block", "sequential"):
        assert judge(frames, options=["--method", method, "--spp=1024"])["warnings"] == []
    assert ctl_json("status", tmp_path / "0")["convergence"] > -0.25
    assert "warning" not in ctl("status", tmp_path / "0").stdout


def test_a_picture_of_zero_mean_has_not_stopped_converging(tmp_path):
    frames = np.random.default_rng(1).normal(0, 1, (32, 32, 48, 3))
    assert "warning" not in ctl("status", write_batches(tmp_path, frames)).stdout


def test_fireflies_that_keep_arriving(tmp_path):
    frames = noisy_frames(1, 32)
    frames[20][5, 5] = frames[30][9, 9] = 1000
    assert "fireflies keep arriving" in ctl("status", write_batches(tmp_path, frames)).stdout


@pytest.mark.parametrize("count", [8, 40])
@pytest.mark.parametrize(
    ("first_seed", "words"), [(1, None), (0, "i - 1"), (2, "i + 1"), (100, "the same seed on both sides")]
)
def test_paired_sides_that_share_no_noise(judge, count, first_seed, words):
    ref = [noisy_frames(1 + i, 1)[0] for i in range(count)]
    own = noisy_frames(1000, count)
    test = [(noisy_frames(first_seed + i, 1)[0] + own[i]) / 2 for i in range(count)]
    result = judge(ref, test, options=["--method=sequential", "--paired"])
    assert result["warning_codes"] == ["unpaired"] * bool(words)
    assert not words or words in result["warnings"][0]


def test_noise_free_pairs_need_share_nothing(judge):
    flat = [np.ones((32, 48, 3))] * 8
    for test in (flat, noisy_frames(1, 8)):
        assert judge(flat, test, options=["--method=sequential", "--paired"])["warnings"] == []


def push_weighted(client, job, sampler, weights, seed):
    rng = np.random.default_rng(seed)
    for spp in weights:
        client.push(job, np.float32(sampler(rng, scenarios.SCENE, spp, 1).repeat(3, 2)), spp)


@needs_library
@pytest.mark.parametrize(
    ("weights", "warned"),
    [
        ([1] * 31 + [1024], True),
        ([1, 1024] * 8, True),
        ([16] * 31 + [1024], True),
        ([1024] + [16] * 31, True),
        ([2**k for k in range(11)], True),
        ([16] * 31 + [5], False),
        ([4, 16] * 8, False),
        (list(range(1, 33)), False),
    ],
)
def test_very_unequal_weights(client, weights, warned):
    push_weighted(client, "ref", scenarios.path, [64] * 8, 1)
    push_weighted(client, "test", scenarios.path, weights, 2)
    for method in ("block", "sequential"):
        assert ("unequal_weights" in client.compare("ref", "test", method=method).warning_codes) == warned


@needs_library
@pytest.mark.parametrize("weights", [[1] + [1024] * 31, [1, 1024] * 16])
def test_light_batches_do_not_hide_the_fireflies_of_heavy_ones(client, weights):
    push_weighted(client, "ref", scenarios.path, [1024] * 16, 0)
    for seed in range(1, 5):
        push_weighted(client, f"test{seed}", scenarios.fireflies(0.02, 0.1), weights, seed)
        assert client.compare("ref", f"test{seed}", method="sequential").verdict != "fail"
