"""A verdict's lines point at what really differs, and what they offer works."""

import re

import numpy as np
import pytest
from support.picture_files import write_exrs
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json

SEQUENTIAL, REGRESSION = "--method=sequential", "--method=regression"
Y, X, _ = np.indices((32, 48, 1))
CHECKS = np.where((X + Y) % 2, 1.2, 0.8)
SCENE = np.random.default_rng(0).uniform(0.2, 1, (32, 48, 3))


@pytest.fixture
def question(tmp_path):
    """The words that compare lists of batches, or noisy renders of two true pictures."""

    def words(ref, test, *flags, spp=64):
        sides = [
            write_batches(
                tmp_path / str(seed), side if isinstance(side, list) else noisy_frames(seed, 16, side, spp)
            )
            for seed, side in enumerate((ref, test))
        ]
        return ["compare", *sides, f"--spp={spp}", *flags]

    return words


def lines(words, expect=1):
    result = ctl_json(*words, expect=expect)
    return {line["label"]: line["text"] for line in result["lines"]} | result


def with_fireflies():
    frames = noisy_frames(2, 16, spp=256)
    frames[0][5::16, 5::8] += 15
    return frames


def test_a_pattern_is_not_called_a_change_of_brightness(question):
    assert "brightness" not in lines(question(1, CHECKS, REGRESSION))["why"]


def test_noise_of_another_shape_is_called_neither_brightness_nor_more_noise(question):
    mirrored = [2 - frame for frame in noisy_frames(2, 64, spp=8)]  # the same mean and variance
    result = lines(question(noisy_frames(1, 64, spp=8), mirrored, REGRESSION))
    assert "no change shows in the cells' means or the noise" in result["summary"]
    assert "times what chance allows" in result["how much"]


def test_typical_figures_are_labelled_beside_plain_means(question):
    words = question(1, with_fireflies(), REGRESSION, "--verbose", spp=256)
    assert lines(words, 3)["typical"]
    assert re.search(r"red .* for typical pixels; plain means", ctl(*words, expect=3).stdout)


@pytest.mark.parametrize("method", [SEQUENTIAL, REGRESSION])
@pytest.mark.parametrize(("lit", "scale"), [(X < 16, 1), (np.array([1, 1, 0]), 1), (X < 16, 1e7)])
def test_a_part_that_is_all_but_black_is_offered_an_absolute_tolerance(question, method, lit, scale):
    def render(seed):
        strays = 1e-2 * (np.random.default_rng(seed).random((16, *SCENE.shape)) < 1e-3)
        return list(np.float32(scale * (noisy_frames(seed, 16, lit, 1024) + strays)))

    words = question(render(1), render(2), method)
    result = lines(words, 3)
    assert "all but black" in result["why"] and " --tolerance" not in result["to do"]
    offered = re.search(r"--abs-tolerance (\S+)", result["to do"])[1]
    assert float(offered) < 1e-4 * scale
    ctl(*words, f"--abs-tolerance={offered}")
    ctl(*words, f"--abs-tolerance={0.8 * float(offered)}", expect=3)


def test_no_warning_contradicts_the_second_opinion(question):
    result = lines(question(1, CHECKS, spp=8), 0)
    assert "few_samples" in result["warning_codes"] and "says fail" in result["to do"]
    assert "undecided" not in str(result["warnings"])


@pytest.mark.parametrize("seed", range(4))
def test_a_large_region_takes_in_the_coarse_cells_inside_it(question, seed):
    shape = (128, 128, 3)
    gain = np.where(np.arange(128)[:, None] >= 64, 1.1, 1)
    sides = noisy_frames(seed, 16, 1, 64, shape), noisy_frames(seed + 9, 16, gain, 64, shape)
    assert lines(question(*sides, SEQUENTIAL))["where"] == "brighter in the 64x128 at (64, 0)"


def test_a_paired_gain_is_of_the_whole_picture(question):
    ref = noisy_frames(1, 10, SCENE)
    result = lines(question(ref, [frame * np.float32(1.1) for frame in ref], SEQUENTIAL, "--paired"))
    assert result["summary"].startswith("the whole picture differs") and len(result["regions"]) == 1


def test_the_whole_picture_is_not_named_as_a_rectangle(question):
    where = lines(question(1, np.where((X < 8) & (Y < 8), 0.2, 1.05), SEQUENTIAL))["where"]
    assert where.startswith("darker in the 8x8 at (0, 0)") and "brighter across the picture" in where


def test_a_rectangle_that_differs_both_ways_is_named_once(question):
    squares = np.where((X // 8 + Y // 8) % 2, 1.3, 0.7)
    where = lines(question(1, np.where(X < 32, squares, 1), SEQUENTIAL))["where"]
    assert where.count("32x32") == 1 and "darker" in where and "brighter" in where


def test_a_pattern_without_a_size_is_not_said_to_be_everywhere(shared):
    scene = shared / "data/cycles-detail/detail"
    result = lines(["compare", scene / "baseline", scene / "texture_nearest", REGRESSION])
    assert result["pattern"]["size"] is None and "too thinly spread to locate" in result["where"]


@pytest.mark.parametrize(
    ("layer", "advice"), [("A", "transparency"), ("Depth", "geometry"), ("Albedo", "materials")]
)
def test_a_layer_that_is_not_light_has_advice_of_its_own(tmp_path, layer, advice):
    def render(seed, truth):
        frames = [
            {"R": frame[..., 0], "G": frame[..., 1], "B": frame[..., 2], name: (truth * frame)[..., 0]}
            for frame in noisy_frames(seed, 8, spp=64)
        ]
        return write_exrs(tmp_path / str(seed), frames)

    name = layer if layer == "A" else f"{layer}.Y"
    sides = render(1, np.where(X < 24, 0.1, 1)), render(2, 1)
    assert advice in lines(["compare", *sides, "--layer", layer])["to do"]


def test_a_mirrored_picture_points_at_the_camera(question):
    assert lines(question(SCENE, SCENE[:, ::-1]))["to do"].startswith("check the camera's handedness")


def test_sides_in_step_do_not_blame_the_reference(question):
    result = lines(question(1, 1, SEQUENTIAL, spp=2), 3)
    assert "a side" in result["to do"] and "reference" not in result["why"]
    assert "noisy_reference" not in result["warning_codes"]


def test_a_wait_on_the_plain_means_offers_a_tolerance(question):
    words = question(1, with_fireflies(), REGRESSION, spp=256)
    result = lines(words, 3)
    assert result["typical"] and not result["passing_finest"]
    ctl(*words, "--tolerance", re.search(r"--tolerance (\S+) would", result["to do"])[1])


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda frame: np.minimum(frame, 0.7), r"clamped at 0\.7,"),
        (lambda frame: 0 * frame, "the test is black"),
        (
            lambda frame: frame * np.float32([1, 1, 0]),
            r"times [\d.]{1,5} in red, [\d.]{1,5} in green, 0 in blue",
        ),
    ],
)
def test_a_cause_is_told_plainly(question, change, why):
    test = [change(frame) for frame in noisy_frames(2, 16, SCENE, 4096)]
    assert re.search(why, lines(question(SCENE, test, spp=4096))["why"])
