"""Multilayer batches with known truth, for suites, farms and watch."""

import numpy as np

from support.picture_files import write_exr

SPP = 4096
SAMPLE_NOISE = 0.1
SHAPE = (16, 24)
TRUTH = {"Combined": (0.8, 0.6, 0.4), "Gloss": (0.3, 0.2, 0.1), "Mist": (0.5,), "Normal": (0.0, 0.0, 0.0)}
CHANNELS = {"Combined": "RGB", "Gloss": "RGB", "Mist": "Z", "Normal": "XYZ"}
USUAL = ("Combined", "Gloss", "Mist")


def truth(name):
    return np.broadcast_to(TRUTH[name], (*SHAPE, len(TRUTH[name])))


def frames(seed, count=16, layers=USUAL, bug=None):
    """The layer `bug` is too high by 0.05. A layer's noise does not depend on which others there are."""

    def draw(name, index):
        rng = np.random.default_rng([seed, index, list(TRUTH).index(name)])
        return rng.normal(truth(name) + 0.05 * (name == bug), SAMPLE_NOISE / SPP**0.5)

    return [{name: draw(name, index) for name in layers} for index in range(count)]


def write_frame(path, frame, spp=None):
    planes = {
        f"{name}.{channel}": pixels[..., i]
        for name, pixels in frame.items()
        for i, channel in enumerate(CHANNELS[name])
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_exr(path, planes, {"samplesPerPixel": spp} if spp else None)


def write_render(folder, seed, **options):
    for index, frame in enumerate(frames(seed, **options)):
        write_frame(folder / f"{index}.exr", frame, SPP)
    return folder


def write_truth(path):
    return write_frame(path, {name: truth(name) for name in USUAL})


def differing(result):
    return [layer["name"] for layer in result["layers"] if layer["verdict"] == "fail"]
