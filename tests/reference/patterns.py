"""The pattern test in numpy, as docs/methods.md defines it, for sides of as many equal batches.

Arrays are (fold, height, width), in grey.
"""

import numpy as np
from scipy import ndimage, stats

FOLDS, GROUPS, MARGIN = 16, 4, 6
GREY = np.array([0.3125, 0.5, 0.1875])
SATURATION, FLOOR = 100, 1e-4
SHARES = {"fine": 0.14, "wide": 0.15, "blur": 0.25, "shift_x": 0.05, "shift_y": 0.05}
LEARNED = ("fine", "wide")


def div(a, b):
    return np.where(b > 0, a, 0) / np.where(b > 0, b, 1)


def box(x, side):
    return ndimage.uniform_filter(x, side)


def blurred(x):
    return box(box(x, 3), 3)


def beyond(x, floor):
    return np.sign(x) * np.maximum(abs(x) - floor, 0)


def fold(batches):
    count = min(FOLDS, len(batches))
    return np.stack([np.mean(batches[i::count], 0, dtype=float) @ GREY for i in range(count)])


def block_brightness(batches):
    size = abs(np.mean(batches, 0, dtype=float)) @ GREY
    rows, columns = (np.arange(0, extent, 8) for extent in size.shape)
    totals, pixels = (
        np.add.reduceat(np.add.reduceat(x, rows), columns, 1) for x in (size, np.ones_like(size))
    )
    return (totals / pixels).repeat(8, 0).repeat(8, 1)[: size.shape[0], : size.shape[1]]


def templates(folds, middle, weights, floor, step):
    """Each template's weights and shape."""
    d, m = np.average(folds, 0, weights), np.average(middle, 0, weights)
    noise = np.average((folds - d) ** 2, 0, weights) / (len(folds) - 1)
    v = (noise + abs(box(noise, 5))) / 2 + floor**2 + step**2
    inner = np.zeros_like(v)
    inner[MARGIN + 2 : -MARGIN - 2, MARGIN + 2 : -MARGIN - 2] = 1

    def learned(shape, share):
        shape = beyond(shape, floor)
        excess = np.maximum(0, box(np.minimum(div(shape**2 - share * noise, share * v), SATURATION), 9))
        return div(excess**2 / (1 + excess**2) * shape, v + shape**2 / SATURATION), shape

    def fixed(shape, echo=None):
        shape = beyond(shape, floor)
        carried = shape if echo is None else echo
        return div(inner * carried, v + shape**2 / SATURATION), carried

    return {
        "fine": learned(d, 1),
        "wide": learned(box(d, 3), 1 / 9),
        "blur": fixed(blurred(m) - m),
        "echo": fixed(blurred(m) - m, (blurred(d) - d) / 2),
        "shift_x": fixed(-np.gradient(m, axis=1)),
        "shift_y": fixed(-np.gradient(m, axis=0)),
    }


def total(x):
    return x[..., MARGIN:-MARGIN, MARGIN:-MARGIN].sum((-2, -1))


def project(ref_batches, test_batches, spp):
    """The folds' weights; and for each template, its scores on the folds and its sums over the points."""
    ref, test, brightness = (
        np.pad(x, [(0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)], "edge")
        for x in (
            fold(ref_batches),
            fold(test_batches),
            np.stack([block_brightness(ref_batches), block_brightness(test_batches)]),
        )
    )
    weights = np.bincount(np.arange(len(test_batches)) % FOLDS) / len(test_batches)
    sizes = abs(np.stack([np.average(ref, 0, weights), np.average(test, 0, weights)]))
    floor = FLOOR * np.maximum(sizes.max(0), brightness.max(0))
    step = ndimage.maximum_filter(sizes.min(0), 5) / (spp * len(test_batches))
    folds, middle, scores, sums = test - ref, (test + ref) / 2, {}, {}
    for group in range(GROUPS):
        held = np.arange(len(folds)) % GROUPS == group
        found = templates(folds[~held], middle[~held], weights[~held], floor, step)
        share, d = weights[held].sum(), np.average(folds[held], 0, weights[held])
        for name, (raw, shape) in found.items():
            w = div(raw, total(np.multiply(*found["blur" if name == "echo" else name])))
            part = share * w * d
            scores.setdefault(name, np.zeros(len(folds)))[held] = total(w * folds[held])
            terms = (part**2, part**3, share * (w * step) ** 2, share * abs(w) * floor, share * w * shape)
            sums[name] = sums.get(name, 0) + np.array([total(term) for term in terms])
    return weights, scores, sums


def clarities(ref_batches, test_batches, spp=1, alpha=0.0025):
    """For each template, its score over what chance allows. Above 1 is a fail."""
    weights, scores, sums = project(ref_batches, test_batches, spp)
    count = len(weights)
    looks = 10 * ((2 if count < 7 else 1) + max(0, np.ceil(np.log2(len(test_batches) / 32)))) ** 2
    echo, found = weights @ scores.pop("echo"), {}
    for name, score in scores.items():
        z2 = stats.norm.isf(alpha * SHARES[name] / looks) ** 2
        t2 = (count - 1) * np.expm1(z2 / (count - 1.5))
        mean = weights @ score
        by_folds = max(weights @ (score - mean) ** 2, count * weights**2 @ (score - mean) ** 2) / (count - 1)
        second, third, steps, floor, _ = sums[name]
        by_points, inflation = max(second, steps), 1
        if name in LEARNED:
            mean, inflation = max(mean, 0), 2.5
        elif name == "blur":
            floor, inflation = floor + 2 * max(echo, 0), 1 + min(sums["echo"][-1], 1)
            by_folds = max(by_folds, by_points)
        linear = z2 * max(0, div(-np.sign(mean) * third, by_points)) / 2
        bound = linear + np.sqrt(linear**2 + inflation * max(t2 * by_folds, z2 * by_points)) + floor
        found[name] = float(div(abs(mean), bound))
    return found
