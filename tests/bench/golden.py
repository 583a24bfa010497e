"""Times `parityctl golden` on PNG pairs.

    /usr/bin/python3 tests/bench/golden.py [--odiff PATH] [--runs N] [others|flip|release]...

others   lockdown at 4K, against odiff and scikit-image; needs python3-skimage and npm's odiff-bin
flip     FLIP at 1080p, against the family tier
release  lockdown at 4K, against the last release

All need python3-pil. Exits 1 if a ratio misses its target.
"""

import argparse
import functools
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.product import ctl, run
from support.release import TODAY, release_to_time
from support.timing import median_seconds

FULL_HD, UHD = (1920, 1080), (3840, 2160)
MOST_OF_ODIFF, LEAST_OVER_SKIMAGE = 1.5, 10
MOST_OF_FAMILY = 3
MOST_OF_RELEASE = 1.05  # no slower, within the scatter of two medians
ODIFF_PIXELS_DIFFER = 22
# The standard deviation of the grain, in 8-bit steps. It sets the file size, and so the decoding time.
GRAINS = {"smooth": 0, "grainy": 2}


def native_odiff(given):
    """npm may put a Node launcher on PATH, whose start-up would count against odiff."""
    found = shutil.which(given)
    if not found:
        sys.exit(f"cannot find {given}: install npm's odiff-bin, and name its binary with --odiff")
    path = Path(found).resolve()
    if path.read_bytes().startswith(b"#!"):
        locate = "require(process.argv[1]).findBinary()"
        return run("node", "--print", locate, path.parents[1] / "binary.js").stdout.strip()
    return path


def write_pictures(folder, grain, size):
    """Waves on a checkerboard; the same with a 32x32 patch changed; and with every pixel one step off."""
    rng = np.random.default_rng(1)
    y, x = np.mgrid[: size[1], : size[0]]
    checker = (x // 240 + y // 240) % 2
    waves = [np.sin(x / (170 + 60 * c) + np.cos(y / (130 + 45 * c))) for c in range(3)]
    shaded = 110 + 70 * np.dstack(waves) + 35 * checker[..., None]
    expected = (shaded + rng.normal(0, grain, shaded.shape)).round().clip(1, 254).astype(np.uint8)
    patch = expected.copy()
    patch[1000:1032, 1000:1032] ^= 0x80
    everywhere = (expected + rng.choice([-1, 1], expected.shape)).astype(np.uint8)
    pictures = {"expected": expected, "patch": patch, "everywhere": everywhere}
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / f"{name}.png")
    return pictures


def against_others(folder, name, arguments):
    from skimage.metrics import structural_similarity

    odiff, runs = native_odiff(arguments.odiff), arguments.runs
    pictures = write_pictures(folder, GRAINS[name], UHD)
    expected = folder / "expected.png"
    ssim = {}

    def lockdown(actual):
        done = ctl("golden", "--json", "--tier", "lockdown", expected, folder / actual, expect=1)
        ssim["parity"] = json.loads(done.stdout)["ssim"]

    def skimage():
        ssim["skimage"] = structural_similarity(
            pictures["expected"],
            pictures["everywhere"],
            channel_axis=2,
            data_range=255,
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=False,
        )

    patch, theirs = median_seconds(
        runs,
        lambda: lockdown("patch.png"),
        lambda: run(odiff, expected, folder / "patch.png", expect=ODIFF_PIXELS_DIFFER),
    )
    everywhere, reference = median_seconds(max(runs // 3, 1), lambda: lockdown("everywhere.png"), skimage)
    assert abs(ssim["parity"] - ssim["skimage"]) < 1e-6, ssim

    print(f"{name} picture, {expected.stat().st_size / 1e6:.1f} MB")
    print(
        f"  small patch:  parity {patch * 1e3:.0f} ms, odiff {theirs * 1e3:.0f} ms: "
        f"{patch / theirs:.2f} of its time (target: at most {MOST_OF_ODIFF})"
    )
    print(
        f"  every pixel:  parity {everywhere * 1e3:.0f} ms, scikit-image {reference * 1e3:.0f} ms: "
        f"{reference / everywhere:.1f} times faster (target: at least {LEAST_OVER_SKIMAGE})"
    )
    return patch / theirs <= MOST_OF_ODIFF and reference / everywhere >= LEAST_OVER_SKIMAGE


def against_own(folder, name, runs, most, **commands):
    """The first command's time over the second's, for a small change and for one everywhere."""
    print(f"{name} picture")
    ratios = []
    for actual in ("patch", "everywhere"):
        pair = (folder / "expected.png", folder / f"{actual}.png")
        seconds = median_seconds(runs, *(functools.partial(each, *pair) for each in commands.values()))
        times = ", ".join(f"{who} {each * 1e3:.0f} ms" for who, each in zip(commands, seconds, strict=True))
        ratios.append(seconds[0] / seconds[1])
        print(f"  {actual + ':':13} {times}: {ratios[-1]:.2f} of its time (target: at most {most})")
    return max(ratios) <= most


def golden_command(version, *flags):
    def command(expected, actual):
        done = version.ctl("golden", *flags, expected, actual, expect=None)
        assert done.returncode in (0, 1), done.stderr

    return command


def flip_against_family(folder, name, arguments):
    write_pictures(folder, GRAINS[name], FULL_HD)
    flip, family = golden_command(TODAY, "--max-flip", 0.05), golden_command(TODAY, "--tier", "family")
    return against_own(folder, name, arguments.runs, MOST_OF_FAMILY, FLIP=flip, family=family)


def against_release(folder, name, arguments):
    write_pictures(folder, GRAINS[name], UHD)
    versions = (TODAY, release_to_time("client/ctl/parityctl"))
    today, release = (golden_command(version, "--tier", "lockdown") for version in versions)
    return against_own(folder, name, 3 * arguments.runs, MOST_OF_RELEASE, today=today, release=release)


def main():
    parts = {"others": against_others, "flip": flip_against_family, "release": against_release}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--odiff", default="odiff", help="odiff, or npm's launcher for it (default: from PATH)"
    )
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    print("Median wall times of whole commands; scikit-image's is its SSIM call alone.")
    with tempfile.TemporaryDirectory() as folder:
        met = [
            parts[part](Path(folder), name, arguments) for part in arguments.parts or parts for name in GRAINS
        ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
