"""The causes of a fail: each is named with its size where it was planted, and nowhere else."""

import numpy as np
import pytest
from support.picture_files import named_channels, write_exrs, write_png
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl_json

Y, X = np.indices((48, 64))
SEQUENTIAL = ("--method", "sequential")


def filtered(picture, weights, axes=(0, 1)):
    for axis in axes:
        offsets = range(-(len(weights) // 2), len(weights) // 2 + 1)
        picture = sum(w * np.roll(picture, k, axis) for k, w in zip(offsets, weights, strict=True))
    return picture / sum(weights) ** len(axes)


def blurred(picture, sigma):
    return filtered(picture, np.exp(-0.5 * (np.arange(-8, 9) / sigma) ** 2))


def shifted(picture, x, y):
    """By its spectrum, which is not how parity interpolates."""
    phase = np.fft.fftfreq(picture.shape[1]) * x + np.fft.fftfreq(picture.shape[0])[:, None] * y
    spectrum = np.fft.fft2(picture, axes=(0, 1)) * np.exp(-2j * np.pi * phase)[..., None]
    return np.fft.ifft2(spectrum, axes=(0, 1)).real


def srgb(linear):
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * abs(linear) ** (1 / 2.4) - 0.055)


def texture(shape=(48, 64, 3)):
    return 0.3 * np.exp(3 * blurred(np.random.default_rng(0).normal(size=shape), 1.5))


SCENE = texture()


@pytest.fixture
def judge(tmp_path):
    """Compares lists of batches, or noisy renders of two true pictures."""

    def compare(ref, test, *flags, counts=(12, 12), spp=64, expect=1):
        folders = [
            write_batches(
                tmp_path / f"{len(list(tmp_path.iterdir()))}",
                side if isinstance(side, list) else noisy_frames(seed, count, side, spp, side.shape),
            )
            for seed, (side, count) in enumerate(zip((ref, test), counts, strict=True))
        ]
        return ctl_json("compare", *folders, *flags, expect=expect)

    return compare


def only_cause(result, kind):
    assert [cause["kind"] for cause in result["causes"]] == [kind]
    assert 0.8 < result["causes"][0]["explains"] <= 1
    return result["causes"][0]


def line(result, label):
    return next(line["text"] for line in result["lines"] if line["label"] == label)


@pytest.mark.parametrize(
    ("factor", "name"),
    [(np.pi, "π"), (1 / np.pi, "1/π"), (4 * np.pi, "4π"), (2, "2"), (0.5, "1/2")]
    + [(factor, None) for factor in (3.1, 2.03, 1.02, 0.97, 0, (1.05, 1, 1), (2, 1, 0.5), (1, 1, 0))],
)
def test_a_gain_is_measured_and_named_only_if_singled_out(judge, factor, name):
    result = judge(SCENE, SCENE * factor)
    cause = only_cause(result, "gain")
    assert np.allclose(cause["factor"], factor, rtol=0, atol=0.15 * np.max(abs(np.subtract(factor, 1))))
    assert cause.get("form") == name
    assert (f"times {name or ''}" if np.any(factor) else "is black") in line(result, "why")
    assert ("π" in line(result, "to do")) == ("π" in (name or ""))


def test_wide_bounds_single_out_no_factor(judge):
    small = SCENE[:16, :16]
    assert "form" not in only_cause(judge(small, small * np.pi, counts=(4, 4), spp=4), "gain")


@pytest.mark.parametrize(("x", "y"), [(0.25, 0), (0, -0.5), (0.5, 0.5), (1, 0), (-3, 2), (2.5, 0), (11, -7)])
def test_a_shift(judge, x, y):
    result = judge(SCENE, shifted(SCENE, x, y), *SEQUENTIAL)
    cause = only_cause(result, "shift")
    assert np.hypot(cause["x"] - x, cause["y"] - y) < min(0.2 * np.hypot(x, y), 0.15)
    words = {"right": x > 0, "left": x < 0, "down": y > 0, "up": y < 0}
    assert {word: f"px {word}" in line(result, "why") for word in words} == words


@pytest.mark.parametrize("sigma", [0.7, 1.2, 2.5])
def test_a_blur_and_its_reverse(judge, sigma):
    soft = blurred(SCENE, sigma)
    softer, sharper = judge(SCENE, soft), judge(soft, SCENE)
    assert only_cause(softer, "blur")["sigma"] == pytest.approx(sigma, rel=0.2)
    assert only_cause(sharper, "blur")["sigma"] == pytest.approx(-sigma, rel=0.2)
    assert "softer" in line(softer, "why") and "sharper" in line(sharper, "why")


@pytest.mark.parametrize("scene", [np.ones_like(SCENE), SCENE], ids=["flat", "textured"])
@pytest.mark.parametrize("phase", [X + Y, Y], ids=["checks", "rows"])
def test_an_added_pattern_is_no_sharpening_and_its_loss_no_blur(judge, scene, phase):
    marked = scene * np.where(phase % 2, 1.3, 0.7)[..., None]
    for result in (judge(scene, marked, *SEQUENTIAL), judge(marked, scene, *SEQUENTIAL)):
        assert result["causes"] == [] and "how pixels are addressed" in line(result, "to do")


def test_an_unsharp_mask(judge):
    """The variance of (-1, 6, -1) / 4 is -1/2."""
    result = judge(SCENE, filtered(SCENE, [-1, 6, -1]), *SEQUENTIAL)
    assert only_cause(result, "blur")["sigma"] == pytest.approx(-(0.5**0.5), rel=0.2)


ODD = SCENE[:45, :61]
SYMMETRIC = SCENE + SCENE[:, ::-1]


@pytest.mark.parametrize(
    ("ref", "test", "kind", "form", "words"),
    [
        (ODD, ODD[::-1], "flip", "vertical", "upside down"),
        (ODD, ODD[:, ::-1], "flip", "horizontal", "left to right"),
        (ODD, ODD[::-1, ::-1], "flip", "both", "both ways"),
        (SYMMETRIC, SYMMETRIC[::-1], "flip", "vertical", "upside down"),
        (SCENE, SCENE[..., ::-1], "channel_order", "BGR", "blue, green, red"),
        (SCENE, SCENE[..., [1, 2, 0]], "channel_order", "GBR", "green, blue, red"),
        (
            SCENE * 0 + [0.2, 0.5, 0.8],
            SCENE * 0 + [0.8, 0.5, 0.2],
            "channel_order",
            "BGR",
            "blue, green, red",
        ),
        (SCENE, srgb(SCENE), "encoding", "srgb_encoded", "sRGB encoding more"),
        (srgb(SCENE), SCENE, "encoding", "srgb_decoded", "sRGB encoding less"),
        (SCENE / 8, (SCENE / 8) ** (1 / 2.2), "encoding", "gamma_encoded", "2.2 encoding more"),
        (SCENE, SCENE**2.2, "encoding", "gamma_decoded", "2.2 encoding less"),
    ],
)
def test_causes_without_a_size(judge, ref, test, kind, form, words):
    result = judge(ref, test)
    assert only_cause(result, kind)["form"] == form
    assert words in line(result, "why")


def test_pixels_that_were_clamped(judge):
    ref, bright = (noisy_frames(seed, 8, 3 * SCENE, 64, SCENE.shape) for seed in (1, 2))
    clamped = [np.minimum(frame, 1) for frame in bright]
    loss = 1 - np.sum(clamped) / np.sum(bright)
    for sides, sign in (((ref, clamped), 1), ((clamped, ref), -1)):
        cause = only_cause(judge(*sides), "clamp")
        assert (cause["form"], cause["level"]) == ("pixels", 1)
        assert cause["loss"] == pytest.approx(sign * loss, rel=0.1)


def with_fireflies(seed, truth, size, limit=np.inf):
    """Batches of 16 samples, in which fireflies carry a fifth of the light."""
    rng, shape = np.random.default_rng(seed), (12, 16, 48, 64, 1)
    samples = truth * (rng.exponential(0.8, shape) + size * (rng.random(shape) < 0.2 / max(size, 1)))
    return list(np.minimum(samples, limit).mean(axis=1))


@pytest.mark.parametrize("truth", [SCENE, np.full(3, 0.3)], ids=["textured", "flat"])
def test_samples_that_were_clamped(judge, truth):
    ref, clamped = with_fireflies(1, truth, 20), with_fireflies(2, truth, 20, limit=3)
    result = judge(ref, clamped, "--spp", 16)
    cause = only_cause(result, "clamp")
    assert cause["form"] == "samples" and "samples are clamped" in line(result, "why")
    assert cause["loss"] == pytest.approx(1 - np.sum(clamped) / np.sum(ref), rel=0.2)


def test_fireflies_that_are_gone_altogether_are_neither_a_clamp_nor_a_gain(judge):
    assert judge(with_fireflies(1, SCENE, 200), with_fireflies(2, SCENE, 0), "--spp", 16)["causes"] == []


def test_a_gain_beside_a_shift(judge):
    causes = {cause["kind"]: cause for cause in judge(SCENE, 1.08 * shifted(SCENE, 0.5, 0))["causes"]}
    assert causes["gain"]["factor"] == pytest.approx([1.08] * 3, abs=0.016)
    assert causes["shift"]["x"] == pytest.approx(0.5, rel=0.2)
    assert 0.8 < causes["gain"]["explains"] + causes["shift"]["explains"] <= 1


def where(chosen, changed, picture=SCENE):
    return np.where(chosen[..., None], changed, picture)


RAMP = (0.1 + X / 64)[..., None] * np.ones(3)
BOARD = 0.5 + 0.2 * ((X // 2 + Y // 2) % 2 * 2 - 1)[..., None] * np.ones(3)
BARS = (0.2 + (X % 16 >= 8))[..., None] * np.ones(3)
CORNER = (X < 24) & (Y < 24)


@pytest.mark.parametrize(
    ("ref", "test", "spread"),
    [
        (SCENE, where(CORNER, 1.3 * SCENE), "one_place"),
        (SCENE, where(CORNER, SCENE[::-1]), "one_place"),
        (RAMP, RAMP + 0.03, "dim"),
        (RAMP, where(X > 38, 1.2 * RAMP, RAMP), "bright"),
        (SCENE, 0.6 * SCENE + 0.4 * SCENE.mean(axis=2, keepdims=True), "everywhere"),
        (BOARD, 1 - BOARD, "everywhere"),
        (BARS[:, 3:], where(X % 8 == 0, 1.5 * BARS, BARS)[:, 3:], "edges"),
        (SCENE, where(abs(X - 32) + abs(Y - 24) > 42, 1.3 * SCENE), None),
    ],
)
def test_anything_else_is_described(judge, ref, test, spread):
    result = judge(ref, test, *SEQUENTIAL)
    assert result["causes"] == [] and result.get("spread", {}).get("kind") == spread
    assert "no simple cause" in line(result, "why")


def test_a_pass_has_neither(judge):
    result = judge(SCENE, SCENE, expect=0)
    assert not result.get("causes") and "spread" not in result


def test_a_false_alarm_on_shared_noise_gets_no_cause(judge):
    """Each batch is brighter or darker as a whole, and the test's happen to average 5% more."""
    gains = np.array([0.85, 0.95, 1, 1, 1.05, 1.15])[:, None, None, None]
    ref, test = (
        list((gains + more) * noisy_frames(seed, 6, SCENE, 64, SCENE.shape))
        for seed, more in ((1, 0), (2, 0.05))
    )
    assert judge(ref, test)["causes"] == []


@pytest.mark.parametrize("counts", [(32, 4), (4, 32), (2, 2)])
@pytest.mark.parametrize("scale", [1, 1e30])
def test_unequal_batches_and_any_exposure(judge, counts, scale):
    result = judge(scale * SCENE, scale * 1.05 * SCENE, counts=counts)
    assert only_cause(result, "gain")["factor"] == pytest.approx([1.05] * 3, abs=0.01)


def test_a_dark_picture(judge):
    assert only_cause(judge(1e-9 * SCENE, 2e-9 * SCENE, *SEQUENTIAL), "gain")["form"] == "2"


def test_unrelated_pictures_have_no_cause_however_far_apart(judge):
    assert judge(0 * SCENE, SCENE)["causes"] == []
    assert judge(1000 * SCENE, RAMP)["causes"] == []


@pytest.mark.parametrize("corner", [(16, 16), (19, 20)])
def test_a_missing_highlight_was_not_shifted_or_blurred_away(judge, corner):
    plain = np.full((400, 400, 3), 0.3)
    lit = plain.copy()
    lit[corner[0] :, corner[1] :][:2, :2] = 20
    result = judge(lit, plain, "--max-fail", 0, counts=(4, 4))
    assert result["causes"] == [] and result["spread"]["kind"] == "one_place"


def test_one_black_pixel_is_no_sharpening(judge):
    plain = np.full((*X.shape, 3), 0.3)
    spotted = where((X == 20) & (Y == 19), 0, plain)
    assert judge(plain, spotted, "--block", 1, "--max-fail", 0, spp=1024)["causes"] == []


def test_even_losses_that_take_much_of_the_noise_are_no_gain(judge):
    """Long paths are rare, so the 3% of the light that they carry makes 17% of the variance."""
    rng, shape = np.random.default_rng(1), (2, 16, *SCENE.shape)
    short, long = 0.97 * rng.gamma(16, 1 / 16, shape), 0.4 * (rng.random(shape[1:]) < 0.075)
    assert judge(list(SCENE * (short[0] + long)), list(SCENE * short[1]))["causes"] == []


def test_a_few_pixels_name_no_flip(judge):
    assert judge([RAMP[:2, ::40]] * 2, [RAMP[:2, 40::-40]] * 2, "--block", 1)["causes"] == []


def test_a_gain_that_spares_the_lamp_is_still_named(judge):
    lamp = (abs(X - 30) < 4) & (Y < 3)
    assert only_cause(judge(where(lamp, 50), where(lamp, 50, np.pi * SCENE)), "gain")["form"] == "π"


def test_pairs_show_a_gain_far_below_the_noise(judge):
    frames = noisy_frames(1, 8, SCENE, 4, SCENE.shape)
    result = judge(frames, [1.002 * frame for frame in frames], *SEQUENTIAL, "--paired")
    assert only_cause(result, "gain")["factor"] == pytest.approx([1.002] * 3, abs=1e-4)


def test_only_the_selection_counts(judge, tmp_path):
    test = where(X < 29, 2 * SCENE, SCENE[::-1])
    mask = write_png(
        tmp_path / "mask.png", (255 * ((X < 29) & ((X + Y) % 3 > 0)))[..., None].astype(np.uint8)
    )
    assert judge(SCENE, test)["causes"] == []
    for flags in (("--region", "3,5,25,40"), ("--mask", mask)):
        assert only_cause(judge(SCENE, test, *flags), "gain")["form"] == "2"


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 300, 3), (300, 1, 3), (9, 9, 3)])
def test_odd_shapes(judge, shape):
    picture = texture(shape)
    assert only_cause(judge([picture] * 2, [2 * picture] * 2), "gain")["form"] == "2"
    assert judge([picture] * 2, [picture**0.2 + 1] * 2)["verdict"] == "fail"


def test_a_large_picture_is_sampled(judge):
    large = np.tile(SCENE, (12, 10, 1))
    large[:300] = 0.3
    assert only_cause(judge(large, np.roll(large, 2, axis=1), counts=(2, 2)), "shift")["x"] == 2


def test_a_furnace_and_finished_pictures(tmp_path):
    furnace = write_batches(tmp_path / "furnace", noisy_frames(1, 8, 1 / np.pi, 256))
    assert only_cause(ctl_json("furnace", furnace, expect=1), "gain")["form"] == "1/π"
    test = write_batches(tmp_path / "test", noisy_frames(1, 8, shifted(SCENE, 0, 1.5), 64, SCENE.shape))
    noisy = write_pfm(tmp_path / "noisy.pfm", noisy_frames(2, 1, SCENE, 256, SCENE.shape)[0])
    for ref in ((write_pfm(tmp_path / "exact.pfm", SCENE), "--ref-exact"), (noisy, "--ref-samples", 256)):
        result = ctl_json("compare", ref[0], test, *ref[1:], "--spp", 64, expect=1)
        assert only_cause(result, "shift")["y"] == pytest.approx(1.5, rel=0.2)


@pytest.mark.parametrize(
    ("change", "kind", "key", "size"),
    [
        (lambda normal, depth: (normal * [1, -1, 1], depth), "gain", "factor", [1, -1, 1]),
        (lambda normal, depth: (normal, np.roll(depth, 1, axis=1)), "shift", "x", 1),
    ],
)
def test_the_layer_that_differs_is_explained_though_signed_or_scalar(tmp_path, change, kind, key, size):
    def render(seed, normal, depth):
        frames = [
            named_channels(SCENE * noise)
            | named_channels(normal + noise - 1, "Normal.", "XYZ")
            | {"Mist.Z": depth * noise[..., 0]}
            for noise in noisy_frames(seed, 8, spp=256, shape=SCENE.shape)
        ]
        return write_exrs(tmp_path / str(seed), frames)

    layers = SCENE - SCENE.mean(), SCENE[..., 0]
    result = ctl_json("compare", render(1, *layers), render(2, *change(*layers)), "--all-layers", expect=1)
    assert only_cause(result, kind)[key] == pytest.approx(size, abs=0.05)


def test_the_daemon_gives_the_same_causes(daemon, tmp_path):
    sides = [
        write_batches(tmp_path / name, noisy_frames(seed, 4, truth, 64, SCENE.shape))
        for seed, (name, truth) in enumerate([("ref", SCENE), ("test", blurred(SCENE, 2))])
    ]
    for side in sides:
        daemon.ctl("push", side.name, side)
    live = daemon.json("compare", "ref", "test", expect=1)
    assert only_cause(live, "blur") == only_cause(ctl_json("compare", *sides, expect=1), "blur")
    assert line(live, "why") in " ".join(daemon.ctl("compare", "ref", "test", expect=1).stdout.split())


def first_batches(folder, count, into):
    into.mkdir()
    for path in sorted(folder.iterdir())[:count]:
        (into / path.name).symlink_to(path)
    return into


# Blackman-Harris of width w has a standard deviation of 0.278 w in Cycles, and variances add.
@pytest.mark.parametrize(
    ("variant", "kind", "key", "size"),
    [
        ("cycles/cornell/light_1pct", "gain", "factor", 0.01),
        ("cycles-detail/detail/light_1pct", "gain", "factor", 0.01),
        ("cycles-detail/detail/shift_quarter", "shift", "x", -0.25),
        ("pbrt/cornell/bug_shift", "shift", "x", -0.5),
        ("cycles-detail/detail/filter_2", "blur", "sigma", 0.278 * (2**2 - 1.5**2) ** 0.5),
        ("cycles/cornell/wide_filter", "blur", "sigma", 0.278 * (4**2 - 1.5**2) ** 0.5),
        ("cycles/caustic/wide_filter", "blur", "sigma", 0.278 * (4**2 - 1.5**2) ** 0.5),
        ("cycles/cornell/clamp_1", "clamp", "loss", 0.0083),
        ("cycles/caustic/clamp_10", "clamp", "loss", 0.1),
        ("cycles/cornell/bounces_minus_1", None, None, None),
        ("cycles/cornell/bounces_minus_2", None, None, None),
        ("cycles/caustic/caustics_off", None, None, None),
        ("cycles-detail/detail/texture_flipped", None, None, None),
        ("pbrt/cornell/bug_rr", None, None, None),
        ("pbrt/cornell/lightpath", None, None, None),
    ],
)
def test_real_renders_get_their_cause_or_early_on_none(shared, tmp_path, variant, kind, key, size):
    test = shared / "data" / variant
    for count in (8, 16, 64):
        sides = [
            first_batches(s, count, tmp_path / f"{s.name}{count}") for s in (test.parent / "baseline", test)
        ]
        causes = ctl_json("compare", *sides, *SEQUENTIAL, expect=1 if count == 64 else None).get("causes", [])
        if causes or count == 64:
            assert [cause["kind"] for cause in causes] == [kind] * bool(kind)
        for cause in causes:
            assert np.mean(cause[key]) - (key == "factor") == pytest.approx(size, rel=0.2)
