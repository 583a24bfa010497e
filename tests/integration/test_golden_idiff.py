"""The manual's table of idiff's flags gives the verdicts of the real idiff."""

import os
import re
import shutil

import numpy as np
import pytest
from support.goldens import passes, write_picture
from support.product import ROOT, run
from support.tiff_files import write_tiff

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("idiff"), reason="needs idiff, from openimageio-tools"),
]

PAIRS = int(os.environ.get("PARITY_IDIFF_PAIRS", "40"))
IDIFF_PASS, IDIFF_WARNING, IDIFF_FAILURE = 0, 1, 2
FORMS = dict(re.findall(r"^\| `(-\w+) X` \| `(--[^`]+)`", (ROOT / "docs/golden.md").read_text(), re.M))


def random_pair(rng, kind, may_have_alpha):
    """Noise of some size in some pixels, and a few wild ones."""
    shape = (*rng.integers(5, 60, 2), rng.choice([3, 3 + may_have_alpha]))
    is_float = kind[0] == "f"
    expected = rng.lognormal(-1, 2, shape) * rng.choice([-1, 1, 1], shape) if is_float else rng.random(shape)
    size = rng.choice([0.001, 0.005, 0.02]) * (np.abs(expected) if rng.random() < 0.3 else 1)
    actual = expected + size * rng.uniform(-1, 1, shape) * (
        rng.random((*shape[:2], 1)) < rng.choice([0.003, 0.03, 1])
    )
    for _ in range(rng.choice([0, 0, 1, 4])):
        actual[tuple(rng.integers(shape))] += rng.choice([0.01, 0.3])
    scale = 1 if is_float else np.iinfo(kind).max
    return [(side if is_float else side.clip(0, 1) * scale).astype(kind) for side in (expected, actual)]


def random_flags(rng):
    choices = {
        "-fail": [1e-6, 0.004, 0.004, 0.008, 0.03],
        "-failrelative": [0, 0, 0.001, 0.03],
        "-failpercent": [0, 0.021, 0.53, 5.3, 53],
        "-hardfail": [0.012, 0.05, 1000],
        "-allowfailures": [0, 0, 1, 5],
    }
    return {flag: rng.choice(values) for flag, values in choices.items()}


def test_the_verdicts_are_idiff_s(tmp_path):
    verdicts = []
    for seed in range(PAIRS):
        rng = np.random.default_rng(seed)
        kind, as_tiff = ["u1", "u2", "f2", "f4"][seed % 4], seed // 4 % 2
        # idiff multiplies a PNG's colours by its alpha, as the manual says.
        pictures = random_pair(rng, kind, may_have_alpha=as_tiff or kind[0] == "f")
        paths = [
            write_tiff(tmp_path / f"{name}.tif", pixels)
            if as_tiff
            else write_picture(tmp_path / name, pixels)
            for name, pixels in zip("ab", pictures, strict=True)
        ]
        flags = random_flags(rng)
        status = run(
            "idiff", "-a", *(word for item in flags.items() for word in item), *paths, expect=None
        ).returncode
        assert status in (IDIFF_PASS, IDIFF_WARNING, IDIFF_FAILURE)
        ours = [
            word for flag, value in flags.items() for word in FORMS[flag].replace("X", str(value)).split()
        ]
        verdicts.append(passes(*paths, "--all-layers", *ours))
        assert verdicts[-1] == (status != IDIFF_FAILURE), (seed, flags)
    assert PAIRS / 4 < sum(verdicts) < PAIRS * 3 / 4
