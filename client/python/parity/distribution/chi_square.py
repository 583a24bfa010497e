"""Are the cells' counts what the pdf expects?

Small cells find a narrow fault, and large ones a slight and wide one. So cells are merged into blocks of
several sizes. Each size is tested twice, by χ² over all its blocks and by its worst block alone, and the
least p-value is multiplied by the number of tests (Bonferroni).
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .domains import Floats, Indices

_SIDES = (1, 4, 16, 64)  # of blocks, in cells; one more size spans the whole axis
_LEAST_EXPECTED = 10  # for a block's deviance to follow χ²
_SMALLEST_MEAN = 0.5  # so that no one sample fails a block


class Counts(NamedTuple):
    """Tables of cells."""

    observed: Floats
    expected: Floats
    variance: Floats  # of `expected`
    heaviest: Floats  # weight of a sample
    grain: Floats  # samples that rounding may have moved


class Blocks(NamedTuple):
    starts: tuple[Indices, Indices]  # the first row, and column, of cells in each
    observed: Floats
    expected: Floats
    z: Floats  # the signed root of the deviance
    p_value: float

    @property
    def worst(self) -> tuple[int, ...]:
        return divmod(int(abs(self.z).argmax()), self.z.shape[1])

    def borders(self, axis: int, edges: Floats) -> Floats:
        """Those of the cells' edges that lie between blocks, and both ends."""
        return np.append(edges[self.starts[axis]], edges[-1])

    def worst_range(self, axis: int, edges: Floats) -> Floats:
        return self.borders(axis, edges)[self.worst[axis] :][:2]


def chi_square_tail(value: float, freedom: int) -> float:
    """Q(k/2, x/2) as a finite sum, by Q(a + 1, h) = Q(a, h) + h^a e^-h / Γ(a + 1)."""
    half = value / 2
    if half <= 0 or freedom == 0:
        return 1.0
    powers = np.arange(freedom % 2 / 2, freedom / 2)
    terms = (math.exp(a * math.log(half) - half - math.lgamma(a + 1)) for a in powers.tolist())
    return min(1.0, math.erfc(math.sqrt(half)) * (freedom % 2) + sum(terms))


def _merge(how: Any, table: Floats, starts: tuple[Indices, Indices]) -> Floats:
    return np.asarray(how.reduceat(how.reduceat(table, starts[0], 0), starts[1], 1))


def _test_blocks(counts: Counts, starts: tuple[Indices, Indices], tolerance: float) -> Blocks:
    observed, expected, variance = (_merge(np.add, table, starts) for table in counts[:3])
    heaviest, grain = (_merge(np.maximum, table, starts) for table in counts[3:])
    # The count is compared with the nearest mean that is allowed, in units that make it Poisson or tamer.
    allowance = tolerance * expected + grain + heaviest / 2
    nearest = observed.clip(expected - allowance, expected + allowance)
    unit = heaviest + variance / np.maximum(expected, observed).clip(1e-300)
    seen, mean = (np.maximum(each / unit, 1e-300) for each in (observed, nearest))
    mean = np.where(seen > mean, np.maximum(mean, np.minimum(seen, _SMALLEST_MEAN)), mean)
    deviance = np.maximum(2 * (seen * (np.log(seen) - np.log(mean)) - seen + mean), 0)

    large = expected >= _LEAST_EXPECTED * unit
    together = chi_square_tail(deviance[large].sum(), int(large.sum()))
    alone = 2 * deviance.size * math.exp(-deviance.max() / 2)  # Chernoff's bound, which holds for any mean
    z = np.sign(observed - expected) * np.sqrt(deviance)
    return Blocks(starts, observed, expected, z, min(together, alone))


def _block_starts(shape: tuple[int, ...]) -> Iterator[tuple[Indices, Indices]]:
    rows, columns = ([side for side in _SIDES if 2 * side <= cells] + [cells] for cells in shape)
    for height, width in itertools.product(rows, columns):
        yield np.arange(0, shape[0], height), np.arange(0, shape[1], width)


def judge_cells(counts: Counts, tolerance: float) -> tuple[float, Blocks]:
    """The p-value, and the size of block that tells most."""
    sizes = [_test_blocks(counts, starts, tolerance) for starts in _block_starts(counts.observed.shape)]
    p_value = 2 * len(sizes) * min(blocks.p_value for blocks in sizes)
    parts = [blocks for blocks in sizes if blocks.z.size > 1]
    return min(p_value, 1.0), max(
        parts, key=lambda blocks: float(abs(blocks.z).max()) ** 2 - 2 * math.log(blocks.z.size)
    )


def visible_error(counts: Counts, alpha: float, tolerance: float) -> float:
    """About the least relative error, in a sixteenth of the samples, that would fail."""
    part = counts.observed.sum() / 16
    z = math.sqrt(2 * math.log(2000 / alpha))  # for a few dozen tests, of a few dozen blocks
    noise = math.sqrt(((counts.observed * counts.heaviest).sum() + counts.variance.sum()) / 16)
    return float((z * noise + counts.grain.max()) / part + tolerance)


def judge_total(counts: Counts, weights: Floats, drawn: int, tolerance: float) -> float:
    """The p-value of the share that was kept. Near 1 that is far more certain than any block's count."""
    kept, integral = weights.sum() / drawn, counts.expected.sum() / drawn
    spread = max((weights**2).sum() / drawn - kept**2, integral * (1 - integral), 0)
    error = math.sqrt(drawn * spread + counts.variance.sum())
    allowance = tolerance * integral * drawn + counts.grain.max() + 8 * counts.heaviest.max()
    excess = max(abs(kept - integral) * drawn - allowance, 0)
    return math.erfc(excess / (math.sqrt(2) * max(error, 1)))
