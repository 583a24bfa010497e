"""parityctl golden: metrics, tiers and inputs."""

import json

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from support.goldens import golden
from support.picture_files import REC_2020, decode, exr_box, random_pixels, write_exr, write_png
from support.pictures import write_pfm
from support.product import ROOT, ctl

DATA = ROOT / "tests/data"
PAIRS = json.loads((DATA / "golden.json").read_text())
TIERS = ["family", "lockdown", "exact"]


def against_expected(name):
    return DATA / "golden/expected.png", DATA / f"golden/{name}.png"


def textbook_ssim(a, b):
    """Of pictures in 8-bit steps."""
    missing = [max(11 - side, 0) for side in a.shape[:2]]
    padding = [(count // 2, count - count // 2) for count in missing] + [(0, 0)]
    a, b = (np.pad(picture.astype(float), padding, "edge") for picture in (a, b))
    ma, mb, aa, bb, ab = (
        gaussian_filter(plane, (1.5, 1.5, 0), truncate=3.5)[5:-5, 5:-5]
        for plane in (a, b, a * a, b * b, a * b)
    )
    c1, c2 = 2.55**2, 7.65**2
    luminance = (2 * ma * mb + c1) / (ma**2 + mb**2 + c1)
    return (luminance * (2 * (ab - ma * mb) + c2) / (aa - ma**2 + bb - mb**2 + c2)).mean()


def textbook_lab(linear):
    matrix = np.array(
        [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
    )
    xyz = linear.astype(float) @ matrix.T / [0.95047, 1, 1.08883]
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), 2, 0)
    return np.dstack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def srgb_steps(linear):
    linear = linear.astype(float)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize("case", PAIRS, ids=[case["actual"] for case in PAIRS])
@pytest.mark.parametrize("tier", TIERS)
def test_scikit_images_metrics_and_their_verdicts(case, tier):
    result = golden(DATA / case["expected"], DATA / case["actual"], "--tier", tier)
    assert result["ssim"] == pytest.approx(case["ssim"], abs=1e-6)
    assert result["max_delta_e"] == pytest.approx(case["max_delta_e"], abs=0.01)
    assert result["max_diff"] == case["max_diff"]
    assert result["verdict"] == {**case, "exact": "fail" if case["max_diff"] else "pass"}[tier]


@pytest.mark.parametrize(
    "shape", [(1, 1), (3, 8), (200, 2), (10, 300), (11, 11), (42, 138), (43, 139), (100, 270)]
)
@pytest.mark.parametrize("share", [0.0005, 1])
def test_any_size_agrees_with_the_textbook(pair, shape, share):
    rng = np.random.default_rng(shape)
    expected, noise = rng.integers(0, 256, (2, *shape, 3), np.uint8)
    changed = rng.random(shape) < share
    changed[-1, -1] = True
    actual = np.where(changed[..., None], noise, expected)
    result = golden(*pair(expected, actual))

    steps = np.abs(expected.astype(int) - actual).max(axis=2)
    ys, xs = np.nonzero(steps)
    assert result["ssim"] == pytest.approx(textbook_ssim(expected, actual), abs=1e-10)
    assert result["changed_pixels"] == len(xs)
    assert result["max_diff"] == steps.max() == steps[result["worst"]["y"], result["worst"]["x"]]
    assert result["region"] == {
        "x": xs.min(),
        "y": ys.min(),
        "width": np.ptp(xs) + 1,
        "height": np.ptp(ys) + 1,
    }


@pytest.mark.parametrize("brightness", [0.002, 0.3, 500])
def test_floats_are_srgb_encoded_without_clipping(pair, brightness):
    expected, actual = random_pixels(1) * brightness, random_pixels(2) * brightness
    result = golden(*pair(expected, actual))
    assert result["ssim"] == pytest.approx(textbook_ssim(srgb_steps(expected), srgb_steps(actual)), abs=1e-6)
    assert result["max_diff"] == pytest.approx(
        np.abs(srgb_steps(expected) - srgb_steps(actual)).max(), rel=1e-5
    )
    distances = np.linalg.norm(textbook_lab(expected) - textbook_lab(actual), axis=2)
    assert result["max_delta_e"] == pytest.approx(distances.max(), abs=0.01)


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("before, after", [(2, 4), (1, 1.2), (0, -0.5), (3e38, -3e38)])
def test_a_change_outside_the_displayable_range_fails(pair, tier, before, after):
    expected = np.full((200, 200, 3), before, np.float32)
    actual = expected.copy()
    actual[0, 0] = after
    assert golden(*pair(expected, actual), "--tier", tier)["verdict"] == "fail"


def test_only_the_exact_tier_sees_a_last_bit(pair):
    for expected in (random_pixels(), np.full((13, 17, 3), 40000, np.uint16)):
        actual = expected.copy()
        actual.view(f"u{actual.itemsize}")[5, 6, 1] ^= 1
        assert [golden(*pair(expected, actual), "--tier", tier)["verdict"] for tier in TIERS] == [
            "pass",
            "pass",
            "fail",
        ]


def test_the_same_values_are_equal_in_any_form(pair, tmp_path):
    grey = np.random.default_rng(1).integers(0, 256, (20, 30, 1), np.uint8)
    opaque = np.dstack([grey, grey, grey, np.full_like(grey, 255)])
    for twin in (opaque[..., :3], opaque, opaque.astype(np.uint16) * 257):
        assert golden(*pair(grey, twin), "--tier", "exact")["verdict"] == "pass"

    padded = np.pad(random_pixels(), [(2, 5), (3, 10), (0, 0)])
    cropped = write_exr(tmp_path / "a.exr", random_pixels(), {"displayWindow": exr_box(0, 0, 30, 20)}, (3, 2))
    assert golden(cropped, write_pfm(tmp_path / "a.pfm", padded), "--tier", "exact")["verdict"] == "pass"


def test_colour_spaces_that_differ_are_an_error(tmp_path):
    plain = write_exr(tmp_path / "plain.exr", random_pixels())
    for name, status in (("lin_ap1_scene", 2), ("srgb_rec709_display", 2), ("lin_rec709_scene", 0)):
        done = ctl(
            "golden",
            plain,
            write_exr(tmp_path / "a.exr", random_pixels(), {"colorInteropID": name}),
            expect=status,
        )
        assert (name in done.stderr) == (status == 2)


def test_an_encoded_exr_is_not_encoded_again(tmp_path):
    def encoded(name, steps):
        pixels = np.full((20, 20, 3), steps / 255)
        return write_exr(tmp_path / name, pixels, {"colorInteropID": "srgb_rec709_display"})

    assert golden(encoded("a.exr", 240), encoded("b.exr", 242))["max_diff"] == pytest.approx(2, abs=1e-3)
    assert (
        golden(tmp_path / "a.exr", write_png(tmp_path / "a.png", np.full((20, 20, 3), 240, "u1")))["max_diff"]
        < 1e-3
    )


def test_a_float_picture_is_within_half_a_step_of_its_png(pair):
    linear = random_pixels().clip(0, 1)
    assert 0.4 < golden(*pair(linear, srgb_steps(linear).round().astype(np.uint8)))["max_diff"] <= 0.5001


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(
    "kind, white, alpha", [("u1", 255, 0), ("u1", 255, 254), ("u2", 65535, 0), ("f4", 1, 0)]
)
def test_a_change_in_alpha_alone_fails(pair, tier, kind, white, alpha):
    actual = np.full((20, 20, 4), white, kind)
    actual[7, 9, 3] = alpha
    result = golden(*pair(np.full((20, 20, 3), white, kind), actual), "--tier", tier)
    assert (result["verdict"], result["worst"]) == ("fail", {"x": 9, "y": 7})
    assert result["max_alpha_diff"] == result["max_diff"] == 255 * (white - alpha) / white


@pytest.mark.parametrize("tier", TIERS)
def test_nan_and_inf_never_pass_even_against_themselves(pair, tier):
    pixels = random_pixels()
    pixels[4, 9, 2], pixels[8, 1] = np.inf, np.nan
    for expected, actual, side in [(pixels, pixels, "actual"), (pixels, random_pixels(), "expected")]:
        result = golden(*pair(expected, actual), "--tier", tier)
        assert (result["verdict"], result["ssim"]) == ("fail", None)
        assert result["nonfinite"][side] == {"count": 2, "x": 9, "y": 4}
        assert f"{side} picture has NaN or Inf in 2 pixels, first at (9, 4)" in result["summary"]


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("side", [1, 40])
def test_black_pictures_get_a_verdict(pair, tier, side):
    black = np.zeros((side, side, 3), np.uint8)
    assert golden(*pair(black, black), "--tier", tier)["verdict"] == "pass"
    assert golden(*pair(black, black + 9), "--tier", tier)["verdict"] == "fail"


@pytest.mark.parametrize(
    "name, flags, broken",
    [
        ("one_pixel_two_steps", "", ["max_delta_e"]),
        ("one_pixel_two_steps", "--max-delta-e 1.2", []),
        ("one_pixel_two_steps", "--bit-identical", ["max_diff"]),
        ("one_pixel_two_steps", "--tier LOCKDOWN --max-diff 2", []),
        ("one_pixel_one_step", "--max-diff 0", ["max_diff"]),
        ("one_pixel_one_step", "--tier exact --bit-identical", ["changed_pixels"]),
        ("grey_dither", "--min-ssim 0.997", []),
        ("sparse_one_step", "--min-ssim 0.99999", ["ssim"]),
    ],
)
def test_thresholds_can_be_overridden(name, flags, broken):
    result = golden(*against_expected(name), *flags.split())
    assert (result["broken"], result["verdict"]) == (broken, "fail" if broken else "pass")


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--tier strict", "family, lockdown or exact"),
        ("--min-ssim 99.8", "-1 to 1"),
        ("--max-diff -1", "0 or more"),
        ("--max-delta-e nan", "max-delta-e"),
        ("--tier exact --max-diff 2", "no thresholds"),
    ],
)
def test_bad_settings_are_errors(flags, cause):
    assert cause in ctl("golden", *against_expected("identical"), *flags.split(), expect=2).stderr


def test_pictures_that_cannot_be_compared_are_errors(pair, tmp_path):
    expected, actual = pair(random_pixels(), random_pixels(shape=(5, 6, 3)))
    assert "17x13 and 6x5" in ctl("golden", expected, actual, expect=2).stderr
    write_exr(actual, random_pixels(), {"chromaticities": REC_2020})
    assert "chromaticities" in ctl("golden", expected, actual, expect=2).stderr
    assert "gone.png: No such file" in ctl("golden", expected, tmp_path / "gone.png", expect=2).stderr


def test_a_lossy_golden_is_read_with_a_warning(shared):
    path = shared / "data/blender-files/half_dwaa.exr"
    assert "DWAA" in golden(path, path)["warnings"][0]


def test_the_text_says_what_failed_and_where():
    text = ctl("golden", *against_expected("one_pixel_two_steps"), expect=1).stdout
    assert text.startswith("FAIL") and "1.12" in text and "must be below 1" in text and "(53, 37)" in text
    assert "\x1b" not in text


@pytest.mark.parametrize("shape", [(1, 1), (128, 192), (700, 3), (2160, 3840)])
@pytest.mark.parametrize("place", [0, 0.4, 1])
def test_one_step_in_one_pixel_shows_when_the_diff_is_shrunk_to_a_screen(pair, tmp_path, shape, place):
    expected = np.zeros((*shape, 3), np.uint8)
    actual = expected.copy()
    actual[round(place * (shape[0] - 1)), round(place * (shape[1] - 1)), 2] = 1
    diff = tmp_path / "diff.png"
    assert golden(*pair(expected, actual), "--tier", "exact", "--diff", diff)["diff"] == str(diff)

    picture = decode(diff, "raster")[0]
    assert picture.shape[1] >= 3 * shape[1] and picture.shape[0] >= shape[0]
    # The outline is the only pure white above the magnified strips, and all of it is in the third panel.
    strips_top = np.nonzero((picture[:, : picture.shape[1] // 3, 0] == 255).any(axis=1))[0].min()
    ys, xs = np.nonzero(picture[:strips_top, :, 0] == 255)
    screen_pixel = picture.shape[1] / 1920
    assert xs.min() > 0.66 * picture.shape[1]
    assert min(np.ptp(xs), np.ptp(ys)) > 4 * screen_pixel and len(xs) > 40 * screen_pixel**2


def test_a_diff_is_written_only_on_failure_and_never_over_an_input(pair, tmp_path):
    assert golden(*against_expected("identical"), "--diff", tmp_path / "diff.png")["diff"] is None
    assert not (tmp_path / "diff.png").exists()

    expected, actual = pair(random_pixels(1), random_pixels(2))
    before = expected.read_bytes()
    assert "overwrite" in ctl("golden", expected, actual, "--diff", expected, expect=2).stderr
    assert expected.read_bytes() == before
    assert (
        "cannot write" in ctl("golden", expected, actual, "--diff", tmp_path / "no/diff.png", expect=2).stderr
    )
