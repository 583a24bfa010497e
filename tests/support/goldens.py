"""Pictures for `parityctl golden`, and its answers."""

import json

import numpy as np

from support.picture_files import write_exr, write_png
from support.product import ctl


def golden(*words, **options):
    done = ctl("golden", "--json", *words, expect=None, **options)
    result = json.loads(done.stdout)
    assert done.returncode == {"pass": 0, "fail": 1, "error": 2}[result["verdict"]], done.stderr
    return result


def passes(*words):
    return golden(*words)["verdict"] == "pass"


def refusal(*words, **options):
    return ctl("golden", *words, expect=2, **options).stderr


def write_picture(stem, pixels):
    """Integers as PNG, and floats as EXR of their own width."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    if pixels.dtype.kind == "f":
        return write_exr(
            stem.with_name(f"{stem.name}.exr"), pixels, kind="<f2" if pixels.itemsize == 2 else "<f4"
        )
    return write_png(stem.with_name(f"{stem.name}.png"), pixels)


def ramp(kind="u1", channels=3, shape=(40, 50)):
    """Smooth, and well inside black and white."""
    y, x = np.indices(shape) / max(shape)
    values = np.dstack([0.2 + x / 2, 0.2 + y / 2, 0.4 + 0 * x, 0.8 + 0 * x])[..., :channels]
    return (values if kind[0] == "f" else values * np.iinfo(kind).max).astype(kind)


def changed(pixels, where, value):
    copy = pixels.copy()
    copy[where] = value
    return copy
