"""The sequential method against its numpy form, and its options."""

import numpy as np
import pytest
from reference import sequential
from support.picture_files import decode
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json

SEQUENTIAL = "--method=sequential"


def numpy_side(grid, frames, weights=None):
    side = sequential.Side(grid)
    for place, frame in enumerate(frames):
        side.add(frame, weights[place] if weights else 1.0)
    return side


def assert_agrees(result, grid, ref, test, tolerance=0.01):
    expected = sequential.compare(grid, ref, test, tolerance)
    if "visible" in expected:
        for key in ("differ", "visible", "excess"):
            assert [scale[key] for scale in result["scales"]] == pytest.approx(expected[key], rel=1e-6)
    by_pattern = result.get("pattern") and result["pattern"]["clarity"] > 1
    assert result["verdict"] == ("fail" if by_pattern else expected["verdict"])


@pytest.mark.parametrize("seed", range(12))
def test_random_jobs_agree_with_numpy(daemon, tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = (*rng.integers(1, 90, 2), 3)
    truth = rng.gamma(0.7, 1, shape) * (rng.random(shape) < 0.9)
    grid = sequential.Grid(*shape[:2])
    independent, max_sample = seed % 2 == 1, 50.0 * (seed % 3 == 0)
    estimates = []
    for place, job in enumerate(("ref", "test")):
        frames = noisy_frames(
            seed + 20 * place, 7 + place, truth * (1 + 0.1 * place * (seed % 4)), shape=shape
        )
        daemon.ctl("push", job, write_batches(tmp_path / job / "light", frames[:3]), "--spp", 2)
        daemon.ctl("push", job, write_batches(tmp_path / job / "heavy", frames[3:]), "--spp", 16)
        estimates.append(numpy_side(grid, frames, [2] * 3 + [16] * 5).estimate(independent, max_sample))
    options = [
        SEQUENTIAL,
        f"--independent={independent}",
        *([f"--max-sample={max_sample}"] if max_sample else []),
    ]
    assert_agrees(daemon.json("compare", "ref", "test", *options, expect=None), grid, *estimates)


def test_one_push_of_sums_needs_independent_pixels(tmp_path):
    samples = np.random.default_rng(1).normal(1, 0.01, (256, 32, 40, 3))
    total, squares = (np.float32(plane.sum(0)) for plane in (samples, samples**2))
    write_pfm(tmp_path / "sum.pfm", total)
    write_pfm(tmp_path / "sum_sq.pfm", squares)
    words = ["furnace", tmp_path, "--samples", 256, SEQUENTIAL]
    assert "--independent" in ctl_json(*words, expect=3)["summary"]
    grid = sequential.Grid(32, 40)
    estimate = sequential.Side.from_sums(grid, total.astype(float), squares.astype(float), 256).estimate(True)
    assert_agrees(ctl_json(*words, "--independent"), grid, sequential.constant(grid, 1.0, 3), estimate, 0.001)


FIRST_VERDICTS = {
    "cornell/bounces_minus_2": ("fail", [4]),
    "cornell/light_1pct": ("fail", [7]),
    "cornell/clamp_1": ("fail", [7]),
    "cornell/bounces_minus_1": ("fail", [7]),
    "cornell/wide_filter": ("fail", range(4, 9)),
    "caustic/wide_filter": ("fail", range(4, 13)),
    "caustic/caustics_off": ("fail", [6]),
    "caustic/clamp_10": ("fail", [7]),
    "furnace/diffuse_0.999": ("fail", [4, 5]),
    "furnace/diffuse_4_bounces": ("fail", [4, 5]),
    "furnace/ggx": ("fail", [4, 5]),
    "furnace/diffuse": ("pass", [4, 5]),
    "furnace/multiscatter_ggx": ("pass", [4, 5]),
    "cornell/sobol": ("pass", [9]),
    "cornell/sample_offset": ("pass", [11]),
    "cornell/light_0.3pct": ("pass", [10]),
    "cornell/albedo_5pct": ("pass", [10]),
    **dict.fromkeys(["cornell/no_light_sampling", "cornell/scrambling_0.1"], ("undecided", [32])),
    **{
        f"caustic/{variant}": ("undecided", [32])
        for variant in (
            "sobol",
            "no_light_sampling",
            "bounces_minus_2",
            "light_1pct",
            "light_0.3pct",
            "albedo_5pct",
        )
    },
}


@pytest.mark.parametrize("name", FIRST_VERDICTS)
def test_cycles_agrees_with_numpy_at_every_look_up_to_the_first_verdict(shared, start_daemon, name):
    daemon = start_daemon("--no-state")
    folder = shared / "data/cycles" / name
    furnace = folder.parent.name == "furnace"
    folders = {"test": folder} if furnace else {"ref": folder.parent / "baseline", "test": folder}
    grid = sequential.Grid(64, 96)
    sides = {job: sequential.Side(grid) for job in folders}
    for batch in range(len(list(folder.iterdir()))):
        for job, source in folders.items():
            daemon.ctl("push", job, source / f"{batch:03}.exr")
            sides[job].add(decode(source / f"{batch:03}.exr")[0], 16)
        result = daemon.json("furnace" if furnace else "compare", *folders, SEQUENTIAL, expect=None)
        ref = sequential.constant(grid, 1.0, 3) if furnace else sides["ref"].estimate()
        assert_agrees(result, grid, ref, sides["test"].estimate(), 0.001 if furnace else 0.01)
        if result["verdict"] != "undecided":
            break
    verdict, batches = FIRST_VERDICTS[name]
    assert result["verdict"] == verdict
    assert batch + 1 in batches


@pytest.fixture
def patched(tmp_path):
    """Two quiet renders that differ by 20% in the 16x16 patch at (40, 16)."""
    truth = np.ones((64, 96, 3))
    ref = write_batches(tmp_path / "ref", noisy_frames(1, 16, truth, 256, truth.shape))
    truth[16:32, 40:56] *= 1.2
    return [
        "compare",
        ref,
        write_batches(tmp_path / "test", noisy_frames(2, 16, truth, 256, truth.shape)),
        SEQUENTIAL,
        "--spp=256",
    ]


def test_a_local_difference_is_located(patched):
    result = ctl_json(*patched, expect=1)
    assert [[region[key] for key in ("x", "y", "width", "height")] for region in result["regions"]] == [
        [40, 16, 16, 16]
    ]
    assert result["regions"][0]["difference"] == pytest.approx(0.2, abs=0.02)
    for channel in range(3):
        assert (
            result["difference"]["lower"][channel] < 0.2 * 256 / 6144 < result["difference"]["upper"][channel]
        )


def test_a_region_or_mask_limits_the_verdict(patched, tmp_path):
    mask = np.ones((64, 96, 3))
    mask[16:32, 40:56] = 0
    result = ctl_json(*patched, "--mask", write_pfm(tmp_path / "mask.pfm", mask))
    assert (result["pixels"], result["warnings"]) == (6144 - 256, [])
    result = ctl_json(*patched, "--region=0,0,37,64")
    assert (result["pixels"], result["warning_codes"]) == (32 * 64, ["edge_blocks"])
    assert ctl_json(*patched, "--region=40,16,16,16", expect=1)["difference"]["relative"] == pytest.approx(
        [0.2] * 3, abs=0.01
    )
    assert "whole 8x8 blocks" in ctl(*patched, "--region=3,3,8,8", expect=2).stderr
    assert "outside the 96x64" in ctl(*patched, "--region=90,0,8,8", expect=2).stderr


def test_a_region_that_is_one_cell_equals_cropping(tmp_path):
    sides = [noisy_frames(seed, 8, shape=(64, 96, 3)) for seed in (1, 2)]
    whole = [write_batches(tmp_path / f"whole{place}", frames) for place, frames in enumerate(sides)]
    cropped = [
        write_batches(tmp_path / f"part{place}", [frame[32:, 32:64] for frame in frames])
        for place, frames in enumerate(sides)
    ]
    for mode in ("--paired=0", "--paired", "--independent"):
        part = ctl_json("compare", *whole, SEQUENTIAL, mode, "--region=32,32,32,32", expect=None)
        alone = ctl_json("compare", *cropped, SEQUENTIAL, mode, expect=None)
        assert part["scales"] == [pytest.approx(scale) for scale in alone["scales"]]


def test_options_move_the_bounds_as_they_say(tmp_path):
    truth = np.ones((64, 64, 3))
    sides = [noisy_frames(seed, 12, truth, 512, truth.shape) for seed in (1, 2)]
    for number, frame in enumerate(sides[1]):
        frame[:8, :8] += 0.1 * (-1) ** number  # one noisy block, which keeps the finest scale open
    words = [
        "compare",
        *(write_batches(tmp_path / str(place), frames) for place, frames in enumerate(sides)),
        SEQUENTIAL,
        "--spp=512",
    ]
    plain = ctl_json(*words, expect=3)
    assert plain["work"]["batches"] == np.ceil((plain["work"]["factor"] - 1) * 12)
    assert ctl_json(*words, "--finest=16")["verdict"] == "pass"
    assert ctl_json(*words, "--tolerance=2%")["verdict"] == "pass"
    for option in ("--alpha=1e-6", "--max-sample=5000"):
        assert ctl_json(*words, option, expect=3)["visible"]["image"] > 1.5 * plain["visible"]["image"]
    assert "add --method sequential" in ctl(*words[:3], "--alpha=1e-6", expect=2).stderr


def test_a_tiny_gain_shows_in_cells_only_when_paired(tmp_path):
    frames = noisy_frames(1, 6)
    folders = (
        write_batches(tmp_path / "ref", frames),
        write_batches(tmp_path / "test", [frame * 1.003 for frame in frames]),
    )
    words = ["compare", *folders, SEQUENTIAL, "--spp=16"]
    assert not any(scale["differ"] for scale in ctl_json(*words, expect=None)["scales"])
    result = ctl_json(*words, "--paired", expect=1)
    assert (result["pairs"], result["difference"]["relative"]) == (6, pytest.approx([0.003] * 3, rel=1e-4))


def test_pairs_are_matched_by_index_whatever_the_order(daemon, tmp_path):
    frames = noisy_frames(1, 42, shape=(16, 16, 3))
    daemon.ctl("push", "ref", write_batches(tmp_path / "all", frames), "--paired", "--spp=16")
    daemon.ctl(
        "push", "test", write_batches(tmp_path / "late", frames[20:38]), "--first-index=20", "--spp=16"
    )
    daemon.ctl("push", "test", write_batches(tmp_path / "early", frames[:10]), "--first-index=0", "--spp=16")
    # Indices 32 to 35 are one group. The next is whole on one side only.
    result = daemon.json("compare", "ref", "test", SEQUENTIAL, "--paired")
    assert (result["pairs"], result["difference"]["relative"]) == (10 + 16, [0, 0, 0])
    assert (
        "pair index 0" in daemon.ctl("push", "test", tmp_path / "early", "--first-index=0", expect=2).stderr
    )
    daemon.ctl("push", "plain", tmp_path / "early")
    assert "--paired" in daemon.ctl("compare", "ref", "plain", SEQUENTIAL, "--paired", expect=2).stderr


def test_paired_renders_that_differ_at_all_pass_no_sooner_than_8_pairs(tmp_path):
    frames = noisy_frames(1, 8)
    jittered = [frame * jitter for frame, jitter in zip(frames, noisy_frames(2, 8, spp=100000), strict=True)]

    def verdict(ref, test):
        folders = [
            write_batches(tmp_path / f"{name}{len(ref)}", side)
            for name, side in (("ref", ref), ("test", test))
        ]
        return ctl_json("compare", *folders, SEQUENTIAL, "--paired", "--spp=64", expect=None)

    assert verdict(frames[:4], frames[:4])["verdict"] == "pass"
    early = verdict(frames[:6], jittered[:6])
    assert (early["verdict"], early["work"]["batches"]) == ("undecided", 2)
    assert max(scale["excess"] for scale in early["scales"]) < 1
    assert verdict(frames, jittered)["verdict"] == "pass"
