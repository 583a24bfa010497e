"""Test pictures: (height, width, 3) arrays, top row first."""

from pathlib import Path

import numpy as np


def write_pfm(path, pixels):
    height, width, _ = pixels.shape
    Path(path).write_bytes(f"PF\n{width} {height}\n-1\n".encode() + pixels[::-1].astype("<f4").tobytes())
    return path


def write_batches(folder, frames):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames):
        write_pfm(Path(folder) / f"{number}.pfm", frame)
    return folder


def noisy_frames(seed, count, truth=1.0, spp=16, shape=(32, 48, 3)):
    """Batches that each average spp exponential samples of mean `truth`."""
    rng = np.random.default_rng(seed)
    return [(truth * rng.gamma(spp, 1 / spp, shape)).astype(np.float32) for _ in range(count)]
