"""The block method in plain numpy: what a user would otherwise write, and the speed baseline.

Frames are (height, width, 3) with the top row first.
"""

import numpy as np


class Accumulator:
    """Running mean and sum of squared deviations of equally weighted batches."""

    def __init__(self, height, width):
        self.count = 0
        self.mean = np.zeros((height, width, 3))
        self.m2 = np.zeros((height, width, 3))

    def add(self, frame):
        self.count += 1
        delta = frame - self.mean
        self.mean += delta / self.count
        self.m2 += delta * (frame - self.mean)

    def stats(self):
        """Per pixel: the mean, and the variance of that mean."""
        return self.mean, self.m2 / ((self.count - 1) * self.count)


def stats_from_sums(total, total_sq, samples):
    mean = total.astype(float) / samples
    variance = np.maximum(0, (total_sq - samples * mean * mean) / (samples - 1))
    return mean, variance / samples


def blocks(stats, size):
    mean, variance = stats
    rows, cols = (np.arange(0, n, size) for n in mean.shape[:2])

    def total(x):
        return np.add.reduceat(np.add.reduceat(x, rows, 0), cols, 1)

    pixels = np.outer(np.diff(rows, append=mean.shape[0]), np.diff(cols, append=mean.shape[1]))[..., None]
    return total(mean) / pixels, total(variance) / pixels**2


def z_score(ref, test, floor):
    least = floor * np.maximum(1, np.abs(ref[0]))
    return np.abs(test[0] - ref[0]) / np.sqrt(ref[1] + test[1] + least**2)


def summary(z, limit):
    by, bx, channel = map(int, np.unravel_index(z.argmax(), z.shape))
    if z.max() == 0:
        by = bx = channel = -1
    return {
        "blocks": z.shape[0] * z.shape[1],
        "failed": int((z > limit).any(2).sum()),
        "worst": {"z": float(z.max()), "bx": bx, "by": by, "channel": channel},
    }


def compare(ref, test, block=8, z=4.5, max_fail=0.01, floor=1e-4):
    out = summary(z_score(blocks(ref, block), blocks(test, block), floor), z)
    a, b = (blocks(side, max(ref[0].shape)) for side in (ref, test))
    out["image"] = {
        "ref": a[0].ravel().tolist(),
        "test": b[0].ravel().tolist(),
        "z": float(z_score(a, b, floor).max()),
    }
    ok = out["failed"] <= int(max_fail * out["blocks"]) and out["image"]["z"] <= z
    return dict(out, verdict="pass" if ok else "fail")


def furnace(stats, expected=1.0, block=8, z=4.5, floor=1e-4):
    out = summary(z_score((expected, 0.0), blocks(stats, block), floor), z)
    return dict(out, mean=stats[0].mean((0, 1)).tolist(), verdict="fail" if out["failed"] else "pass")
