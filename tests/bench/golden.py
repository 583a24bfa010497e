"""Times `parityctl golden --tier lockdown` on 4K PNG pairs, against odiff and scikit-image.

    /usr/bin/python3 tests/bench/golden.py [--odiff PATH] [--runs N]

Needs python3-skimage, python3-pil and odiff (npm's odiff-bin). Exits 1 if a ratio misses its target.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.metrics import structural_similarity

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.product import ctl, run

WIDTH, HEIGHT = 3840, 2160
MOST_OF_ODIFF, LEAST_OVER_SKIMAGE = 1.5, 10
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


def write_pictures(folder, grain):
    """Waves on a checkerboard; the same with a 32x32 patch changed; and with every pixel one step off."""
    rng = np.random.default_rng(1)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    checker = (x // 240 + y // 240) % 2
    waves = [np.sin(x / (170 + 60 * c) + np.cos(y / (130 + 45 * c))) for c in range(3)]
    shaded = 110 + 70 * np.dstack(waves) + 35 * checker[..., None]
    expected = (shaded + rng.normal(0, grain, shaded.shape)).round().clip(1, 254).astype(np.uint8)
    patch = expected.copy()
    patch[1000:1032, 2000:2032] ^= 0x80
    everywhere = (expected + rng.choice([-1, 1], expected.shape)).astype(np.uint8)
    pictures = {"expected": expected, "patch": patch, "everywhere": everywhere}
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / f"{name}.png")
    return pictures


def median_seconds(runs, *actions):
    """Takes the actions in turn, so that a change in the machine's load reaches them all."""
    seconds = [[] for _ in actions]
    for _ in range(runs):
        for action, times in zip(actions, seconds, strict=True):
            start = time.perf_counter()
            action()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]


def measure(folder, name, odiff, runs):
    pictures = write_pictures(folder, GRAINS[name])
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--odiff", default="odiff", help="odiff, or npm's launcher for it (default: from PATH)"
    )
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    odiff = native_odiff(arguments.odiff)
    print("Median wall times. parity and odiff are whole commands; scikit-image is its SSIM call alone.")
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(Path(folder), name, odiff, arguments.runs) for name in GRAINS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
