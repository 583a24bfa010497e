"""A figure is that of the thing it is said of, and is written as a person would write it."""

import re

import numpy as np
import pytest
from support.binding import client_fixture, needs_library  # noqa: F401
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json

Y, X = np.mgrid[:61, :75]
RAMP = np.dstack([X / 80 + 0.1, Y / 80 + 0.1, 0 * X + 0.4])
SEQUENTIAL = "--method=sequential"
EXPONENT = re.compile(r"\de[+-]\d")


def patch(x, y, width, height, gain):
    inside = (x <= X) & (x + width > X) & (y <= Y) & (y + height > Y)
    return np.where(inside[..., None], gain, 1.0)


def write_sides(tmp_path, ref, test):
    frames = [noisy_frames(seed, 16, truth, 400, RAMP.shape) for seed, truth in enumerate((ref, test))]
    folders = [write_batches(tmp_path / name, side) for name, side in zip(("a", "b"), frames, strict=True)]
    return folders, [np.mean(side, 0, float) for side in frames]


@pytest.mark.parametrize("selection", ["all", "region", "mask"])
@pytest.mark.parametrize("method", ["block", "block 5", "furnace", "sequential", "paired"])
def test_a_regions_overall_is_the_difference_of_its_judged_pixels(tmp_path, method, selection):
    truth = np.ones_like(RAMP) if method == "furnace" else RAMP
    gain = patch(8, 8, 32, 24, 0.9) * patch(16, 16, 8, 8, 0.7) * patch(56, 40, 19, 21, [1, 1.2, 1])
    folders, (ref, test) = write_sides(tmp_path, truth, truth * gain)
    words = {
        "block": ["compare", *folders],
        "block 5": ["compare", *folders, "--block=5"],
        "furnace": ["furnace", folders[1]],
        "sequential": ["compare", *folders, SEQUENTIAL],
        "paired": ["compare", *folders, SEQUENTIAL, "--paired"],
    }[method]
    judged = np.ones(X.shape, bool)
    if selection == "region":
        judged = patch(11, 3, 60, 55, 0)[..., 0] == 0
        words.append("--region=11,3,60,55")
    if selection == "mask":
        judged = patch(18, 18, 11, 3, 0)[..., 0] == 1
        words += ["--mask", write_pfm(tmp_path / "mask.pfm", np.dstack([judged] * 3))]
    if SEQUENTIAL in words:
        for y, x in zip(*np.nonzero(~judged), strict=True):
            judged[y - y % 8 : y - y % 8 + 8, x - x % 8 : x - x % 8 + 8] = False

    regions = ctl_json(*words, "--spp=64", expect=1)["regions"]
    assert len(regions) >= 2
    for region in regions:
        x, y, width, height = (region[key] for key in ("x", "y", "width", "height"))
        part = (judged & (patch(x, y, width, height, 0)[..., 0] == 0), region["channel"])
        expected = test[part].mean() / (1 if method == "furnace" else ref[part].mean()) - 1
        assert region["overall"] == pytest.approx(expected, rel=1e-9)


def test_a_region_is_given_its_own_figure_and_not_its_clearest_cells(tmp_path):
    folders, _ = write_sides(tmp_path, RAMP, RAMP * patch(0, 0, 32, 32, 0.9) * patch(0, 0, 8, 8, 0.6 / 0.9))
    result = ctl_json("compare", *folders, SEQUENTIAL, "--spp=64", expect=1)
    overall = f"{result['regions'][0]['overall']:+.1%}"
    assert result["regions"][0]["difference"] == pytest.approx(-0.4, abs=0.01)
    assert re.match(r"-1[01]\.\d%", overall)
    assert f"32x32 region at (0, 0) differs by {overall}" in result["summary"]
    text = ctl("compare", *folders, SEQUENTIAL, "--spp=64", "--verbose", expect=1).stdout
    assert re.search(rf"32x32 at \(0, 0\): {overall} in \w+; its clearest 8x8, -(39|40)", text)


def test_a_region_that_is_the_whole_picture_is_called_so(tmp_path):
    folders, _ = write_sides(tmp_path, RAMP, RAMP * 0.9 * patch(0, 0, 8, 8, 0.6))
    summary = ctl_json("compare", *folders, SEQUENTIAL, "--spp=64", expect=1)["summary"]
    assert summary.startswith("the whole picture differs by -10.")


def test_a_summarys_figures_name_their_channels_when_these_differ(tmp_path):
    folders, _ = write_sides(tmp_path, RAMP, RAMP * [1, 1, 1.01] * patch(0, 0, 8, 8, [0.3, 1, 1]))
    text = ctl("compare", *folders, SEQUENTIAL, "--spp=64", expect=1).stdout
    assert re.search(r"differs by -(69|70)\.\d% in red\n +how much +\+.* overall in blue", text)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--finest=4", "finest is 4, and must be at least 8"),
        ("--alpha=0.7", "alpha is 0.7, and must be from 1e-12 to 0.5"),
        ("--z=12345678", "z is 12345678, and must be from 0.000001 to 1000000"),
        ("--max-sample=1e39", "max-sample is 1e39, and must be from 0 to 3.4e38"),
    ],
)
def test_a_range_is_stated_plainly(tmp_path, option, words):
    assert words in ctl("furnace", tmp_path, SEQUENTIAL, option, expect=2).stderr


def test_large_and_small_figures_have_no_exponent(tmp_path):
    bright = write_batches(tmp_path / "bright", noisy_frames(1, 8, 2.5e6))
    dim = write_batches(tmp_path / "dim", noisy_frames(2, 8, 2.5e-5))
    texts = {
        r"R 2\d{6} ": ctl("status", bright).stdout,
        r"R 0\.00002\d+ ": ctl("status", dim).stdout,
        r"about \d{5,} more batches": ctl(
            "furnace", bright, "--expected=2.5e6", SEQUENTIAL, "--tolerance=1e-5", expect=3
        ).stdout,
        r"\+\d{13}%": ctl("compare", dim, bright, expect=1).stdout,
        r"z = \d{4,}\s": ctl("furnace", dim, expect=1).stdout,
    }
    for pattern, text in texts.items():
        assert re.search(pattern, text) and not EXPONENT.search(text), text


@needs_library
@pytest.mark.parametrize(
    ("truth", "gain", "options"),
    [
        (1, 1, {"method": "sequential", "tolerance": 1e-5}),
        (3e6, 1.5, {"method": "sequential"}),
        (1e-8, 1e5, {}),
        (1e-5, 0.5, {"method": "sequential"}),
    ],
)
def test_python_gives_the_words_that_the_terminal_does(daemon, client, truth, gain, options):
    for index, frame in enumerate(noisy_frames(1, 12, truth)):
        client.push("ref", frame, 16)
        sparkling = noisy_frames(index + 2, 1, truth * gain)[0]
        sparkling[index, 5] *= 30 if index % 4 == 0 else 1
        client.push("test", sparkling, 16)
    client.sync()
    flags = [f"--{name}={value}" for name, value in options.items()]
    terminal = " ".join(daemon.ctl("compare", "ref", "test", *flags, expect=None).stdout.split())
    result = client.compare("ref", "test", **options)
    assert len(result.lines) == 4 and " ".join(str(result).split()) == terminal


@needs_library
def test_python_gives_both_ends_of_lopsided_bounds(client):
    for index, frame in enumerate(noisy_frames(1, 24, spp=4096)):
        frame[index, 5] *= 300 if index == 7 else 1
        client.push("job", frame, 4096)
    result = client.furnace("job", method="sequential")
    *ends, name = re.search(r"how much .*\((\S+)% to (\S+)%\) overall in (\w+)", str(result)).groups()
    channel = ("red", "green", "blue").index(name)
    lower, upper = result.difference.lower[channel], result.difference.upper[channel]
    assert [float(end) / 100 for end in ends] == pytest.approx([lower, upper], rel=0.02)
