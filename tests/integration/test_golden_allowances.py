"""parityctl golden: allowances, limits on errors, masks, regions, and the rounding of half floats."""

import numpy as np
import pytest
from support.goldens import changed, golden, passes, ramp, refusal, write_picture
from support.product import ctl

GATES = [
    ["--tier", "family"],
    ["--tier", "lockdown"],
    ["--tier", "exact"],
    ["--max-abs-error", "0.004"],
    ["--tier", "family", "--max-flip", "0"],
]
FIGURES = ["ssim", "max_delta_e", "max_diff", "max_alpha_diff", "changed_pixels"]


@pytest.fixture
def mask(tmp_path):
    def write(where, shape=(40, 50)):
        return write_picture(tmp_path / "mask", changed(np.zeros((*shape, 1), "u1"), where, 255))

    return write


@pytest.mark.parametrize("gate", GATES, ids=" ".join)
@pytest.mark.parametrize(("kind", "wild"), [("u1", 255), ("u2", 65535), ("f4", 1e6)])
def test_just_as_many_wild_pixels_as_are_allowed_pass(pair, gate, kind, wild):
    paths = pair(ramp(kind), changed(ramp(kind), ([3, 20, 39], [0, 25, 49]), wild))
    result = golden(*paths, *gate, "--allow-pixels", 3)
    assert (result["verdict"], result["outliers"], result["forgiven_pixels"]) == ("pass", 3, 3)
    assert (result["ssim"], result["changed_pixels"]) == (1, 0)
    assert "outliers 3 (at most 3)" in result["summary"]
    result = golden(*paths, *gate, "--allow-pixels", 2)
    assert "outliers" in result["broken"]
    assert (result["forgiven_pixels"], result["changed_pixels"]) == (0, 3)


def test_an_allowance_forgives_no_shift_of_all_pixels(pair):
    assert not passes(*pair(ramp(), ramp() + np.uint8([6, 0, 0])), "--allow-pixels", 1)
    # Each pixel is within a step, so none is an outlier, and SSIM still sees the noise.
    noise = np.random.default_rng(1).integers(-1, 2, ramp().shape)
    noisy = changed((ramp() + noise).astype("u1"), (5, 5), 255)
    result = golden(*pair(ramp(), noisy), "--tier", "lockdown", "--allow-pixels", "50%")
    assert (result["broken"], result["forgiven_pixels"]) == (["ssim"], 1)


@pytest.mark.parametrize(("share", "allowed"), [("0.07%", 7), ("0.079%", 7), ("0%", 0), ("1 %", 100)])
def test_a_share_is_rounded_down_to_pixels(pair, share, allowed):
    paths = pair(*[ramp(shape=(100, 100))] * 2)
    assert golden(*paths, "--allow-pixels", share)["limits"]["outliers"] == allowed


def test_a_share_is_of_the_judged_pixels(pair):
    paths = pair(ramp(), changed(ramp(), np.s_[2, :2], 255))
    assert passes(*paths, "--allow-pixels", "1%")
    assert not passes(*paths, "--allow-pixels", "1%", "--region", "0,0,10,10")


@pytest.mark.parametrize(
    ("key", "enough", "too_little"), [("diff", 20, 19), ("abs-error", 0.079, 0.078), ("delta-e", 20, 5)]
)
def test_no_allowance_forgives_what_is_past_a_hard_limit(pair, key, enough, too_little):
    paths = pair(ramp(), changed(ramp(), (7, 9, 2), ramp()[7, 9, 2] + 20))
    flags = [*paths, "--allow-pixels", 5, f"--hard-{key}"]
    assert passes(*flags, enough)
    result = golden(*flags, too_little)
    assert f"hard_{key.replace('-', '_')}" in result["broken"]
    assert result["worst"] == {"x": 9, "y": 7}
    assert passes(*flags, too_little, "--allow-failures", 1)
    assert not passes(*flags, too_little, "--allow-failures", 0)


def test_alpha_counts_as_an_outlier_and_nan_is_never_forgiven(pair):
    paths = pair(ramp(channels=4), changed(ramp(channels=4), np.s_[3, :2, 3], 0))
    assert [passes(*paths, "--allow-pixels", count) for count in (1, 2)] == [False, True]
    paths = pair(ramp("f4"), changed(ramp("f4"), (3, 4, 0), np.nan))
    for gate in GATES:
        assert not passes(*paths, *gate, "--allow-pixels", "100%", "--allow-failures", 9)


def test_an_allowance_that_covers_everything_is_warned_of(pair):
    paths = pair(ramp(), 255 - ramp())
    assert "covers every judged pixel" in ctl("golden", *paths, "--allow-pixels", 2000).stdout
    assert not golden(*paths, "--allow-pixels", "100%", "--hard-diff", 255)["warnings"]


def test_a_value_may_keep_to_either_limit_on_its_error(pair):
    expected = changed(np.full((4, 4, 3), 0.001, "f4"), 0, 100)
    # The dark values are 0.002 and 100% off, and the bright ones 0.1 and 0.1%.
    paths = pair(expected, changed(expected * 3, 0, 100.1))
    result = golden(*paths, "--max-abs-error", 0.05)
    assert (result["tier"], result["broken"]) == ("none", ["max_abs_error"])
    assert result["max_abs_error"] == pytest.approx(0.1, rel=1e-4)
    assert golden(*paths, "--max-rel-error", "1%")["max_rel_error"] == pytest.approx(1)
    assert passes(*paths, "--max-abs-error", 0.05, "--max-rel-error", "1%")
    assert not passes(*paths, "--max-abs-error", 0.001, "--max-rel-error", "1%")
    assert not passes(*paths, "--max-abs-error", 0.05, "--max-rel-error", "1%", "--tier", "family")


def test_against_a_float_an_integer_s_error_is_in_linear_light(pair):
    paths = pair(np.full((4, 4, 3), 188, "u1"), np.full((4, 4, 3), 0.5, "f4"))
    linear = ((188 / 255 + 0.055) / 1.055) ** 2.4
    for region in ([], ["--region", "1,1,2,2"]):
        assert golden(*paths, "--max-abs-error", 1, *region)["max_abs_error"] == pytest.approx(
            linear - 0.5, 1e-4
        )


@pytest.mark.parametrize("kinds", [("u1", "u1"), ("u1", "u2"), ("f4", "f4"), ("u1", "f4")], ids="-".join)
def test_a_region_or_its_mask_is_judged_as_its_crop_would_be(pair, mask, kinds):
    expected, actual = ramp(kinds[0], 4), ramp(kinds[1])[::-1]
    crop = np.s_[5:30, 8:41]
    whole = golden(*pair(expected[crop], actual[crop]), "--max-flip", 1)
    paths = pair(expected, actual)
    for choice in (["--region", "8,5,33,25"], ["--mask", mask(crop)]):
        part = golden(*paths, "--max-flip", 1, *choice)
        assert [part[key] for key in FIGURES] == pytest.approx([whole[key] for key in FIGURES], rel=1e-5)
        assert part["flip"] == pytest.approx(whole["flip"], rel=1e-5)
        assert part["region"] == {"x": 8, "y": 5, "width": 33, "height": 25}
        assert (part["width"], part["height"], part["judged_pixels"]) == (50, 40, 33 * 25)


@pytest.mark.parametrize("gate", [*GATES, ["--max-flip", "0"]], ids=" ".join)
def test_nothing_outside_a_mask_counts_and_its_last_pixel_does(pair, mask, gate):
    hole = np.s_[10:20, 10:30]
    flags = [*gate, "--mask", mask(changed(np.ones((40, 50), bool), hole, False))]
    expected = changed(ramp("f4", 4), (12, 12), np.inf)
    actual = changed(changed(ramp("f4", 4), hole, 9), (15, 15), np.nan)
    assert golden(*pair(expected, actual), *flags)["summary"] == "the 1800 judged pixels are equal"
    assert golden(*pair(expected, changed(actual, (9, 10, 0), 1)), *flags)["verdict"] == "fail"
    result = golden(*pair(expected, changed(actual, (9, 10, 0), np.nan)), *flags, "--region", "5,5,30,30")
    assert result["nonfinite"] == {"expected": None, "actual": {"count": 1, "x": 10, "y": 9}}


def test_a_bright_sky_outside_a_mask_changes_no_figure(pair, mask):
    y, x = np.indices((40, 50))
    ground = (x > y + 25) | (y > 35)
    results = [
        golden(
            *pair(*(changed(ramp("f4") * gain, ~ground, sky) for gain in (1, 1.5))),
            "--max-flip",
            0.1,
            "--mask",
            mask(ground),
        )
        for sky in (0, 1e5)
    ]
    assert results[0] == results[1]
    assert results[0]["broken"] == ["flip"]


def test_what_a_mask_leaves_out_does_not_dilute_ssim_or_flip(pair, mask):
    shape = (200, 200)
    noise = np.random.default_rng(1).integers(-3, 4, (*shape, 3))
    paths = pair(np.full((*shape, 3), 100, "u1"), (103 + noise).astype("u1"))
    corners = np.zeros(shape, bool)
    corners[:60, :60] = corners[-60:, -60:] = True
    whole, part = (
        golden(*paths, "--max-flip", 1, *flags) for flags in ([], ["--mask", mask(corners, shape)])
    )
    assert 1 - part["ssim"] == pytest.approx(1 - whole["ssim"], rel=0.2)
    assert part["flip"]["mean"] == pytest.approx(whole["flip"]["mean"], rel=0.1)


def test_a_choice_of_pixels_that_cannot_be_meant_is_an_error(pair, mask):
    paths = pair(ramp(), ramp())
    assert "no white pixel" in refusal(*paths, "--mask", mask(np.s_[:0]))
    assert "no white pixel in the region" in refusal(*paths, "--mask", mask((0, 0)), "--region", "1,1,5,5")
    assert "the mask is 8x9" in refusal(*paths, "--mask", mask(0, (9, 8)))
    assert "outside the 50x40" in refusal(*paths, "--region", "45,0,6,5")
    assert "would overwrite" in refusal(*paths, "--mask", mask(0), "--diff", mask(0))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--allow-pixels 0.5", "0.02%"),
        ("--allow-pixels -1", "a count of pixels"),
        ("--allow-pixels 101%", "up to 100%"),
        ("--max-rel-error 5", "below 2"),
        ("--max-flip 5", "from 0 to 1"),
        ("--max-flip 0.1 --ppd 0", "pixels a degree"),
        ("--ppd 30", "--max-flip"),
        ("--tier none --allow-pixels 1", "nothing would be judged"),
        ("--tier exact --max-flip 0.1", "no thresholds"),
    ],
)
def test_settings_that_cannot_be_meant_are_errors(pair, flags, cause):
    assert cause in refusal(*pair(ramp(), ramp()), *flags.split())


def test_flip_alone_is_the_gate_but_for_alpha_and_nan(pair):
    paths = pair(ramp(), changed(ramp(), (20, 20), 255))
    result = golden(*paths, "--max-flip", 0.05)
    assert (result["verdict"], result["tier"], result["flip"]["hdr"]) == ("pass", "none", False)
    assert 0 < result["flip"]["mean"] < result["flip"]["max"] <= 1
    assert golden(*paths, "--max-flip", result["flip"]["mean"] * 0.999)["broken"] == ["flip"]
    assert golden(*paths, "--max-flip", 0.05, "--ppd", 10)["flip"]["max"] > result["flip"]["max"]
    assert not passes(*paths, "--max-flip", 0.05, "--tier", "family")
    translucent = changed(ramp(channels=4), (0, 0, 3), 0)
    assert golden(*pair(ramp(channels=4), translucent), "--max-flip", 1)["broken"] == ["max_alpha_diff"]
    result = golden(*pair(ramp("f4"), changed(ramp("f4"), (0, 0), np.nan)), "--max-flip", 1)
    assert (result["verdict"], result["flip"]["mean"]) == ("fail", None)


def half_steps(values, steps):
    return (values.astype("f2").view("u2").astype(int) + steps).astype("u2").view("f2")


def test_lockdown_takes_one_step_of_any_half_float_for_rounding(pair):
    every = np.arange(1, 0x7BFF, dtype="u2").view("f2")
    values = np.resize(np.concatenate([every, -every]), (128, 166, 3))
    steps = np.random.default_rng(1).choice([-1, 1], values.shape)
    result = golden(*pair(values, half_steps(values, steps)), "--tier", "lockdown")
    assert (result["verdict"], result["ssim"], result["changed_pixels"]) == ("pass", 1, 128 * 166)


@pytest.mark.parametrize("lamp", [256, 512, -256, 4096, 60000])
def test_lockdown_takes_no_more_than_that(pair, lamp):
    def judge(steps, kind, *flags):
        before, after = (
            changed(ramp(kind), np.s_[8:24, 8:24], half_steps(np.array(lamp), count)) for count in (0, steps)
        )
        return passes(*pair(before, after), "--tier", "lockdown", *flags)

    assert [judge(steps, "f2") for steps in (-2, -1, 1, 2)] == [False, True, True, False]
    assert not judge(1, "f4", "--min-ssim", 0)
    assert not judge(1, "f2", "--max-diff", 0.5)
