"""The table of cells, and how many samples the pdf expects in each.

The pdf is integrated in two steps. First cells are halved into boxes until none seems to hide much. Each is
probed at its corners and middle, and at any guides in it: samples set aside to find what is too thin for
the probes. Then random points in every box give an estimate without bias, and its variance. So the
integral's error is one more noise that the test allows for, whatever edges or peaks the pdf has.

A blind spot is where the pdf is so much higher than its box suggested that the random points are too few
for it. Those points and the samples there are both left out, so the two still agree if the sampler is
right.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .domains import Domain, Flags, Floats, Indices
from .sampler import Sampler

# Shares of a box's side. None is on its border or in its very middle, where singularities are apt to lie.
_PROBES = (1e-5, 0.4987, 1 - 1e-5)
_MOST_SPREAD = 16  # in samples: a box whose count is less certain than this is halved
_MOST_BOXES = 60_000  # after which only the worst few are
_WORST_FEW = 32
_MOST_HALVINGS = 400
_LEAST_POINTS = 50_000  # the random points are at most twice this, or twice the samples
_BLIND = 8  # in samples: the most that one random point may add to the least that its box holds
_TAILS = 0.25 ** np.arange(1, 5)  # of the outermost cell: where more edges go


class Grid:
    """Edges at the samples' quantiles follow any lobe. Even ones cover where there are no samples."""

    def __init__(self, domain: Domain, pilot: Floats, count: int) -> None:
        axes = len(pilot)
        quantiles = int(np.clip((count / 200) ** (1 / axes), 2, 256 if axes == 1 else 64))
        shares = np.concatenate([np.arange(1, quantiles), _TAILS, quantiles - _TAILS]) / quantiles
        self.edges: list[Floats] = []
        for values, box, view in zip(pilot, domain.box, domain.view, strict=True):
            inner = np.sort(values)[(shares * values.size).astype(int)] if values.size else []
            even = np.linspace(view[0], view[1], 65 if axes == 1 else 17)
            self.edges.append(np.unique(np.concatenate([box, even, inner]).clip(*box)))
        self.shape = (*(len(each) - 1 for each in self.edges), 1)[:2]

    def locate(self, coordinates: Floats) -> Indices:
        cells = np.zeros(coordinates.shape[1], np.intp)
        for edges, values in zip(self.edges, coordinates, strict=True):
            cells = cells * (len(edges) - 1) + np.searchsorted(edges[1:-1], values, "right")
        return cells

    def tally(self, cells: Indices, weights: ArrayLike | None = None) -> Floats:
        return np.bincount(cells, weights, self.shape[0] * self.shape[1]).reshape(self.shape).astype(float)


class Marks(NamedTuple):
    """Samples, as places where the pdf is known. The first `guides` of them shape the boxes."""

    coordinates: Floats
    density: Floats
    cells: Indices
    guides: int


class Integral(NamedTuple):
    expected: Floats  # samples in each cell, but for blind spots
    variance: Floats  # of that estimate
    covered: Floats  # the share of each cell in which the pdf is positive
    whole: float  # the integral itself, with them
    blind: Flags  # the marks that lie in one
    # The random points, which stand for the pdf as the samples do for the sampler.
    coordinates: Floats
    cells: Indices
    weights: Floats


class _Boxes(NamedTuple):
    low: Floats  # (axes, N)
    size: Floats
    cell: Indices

    def chosen(self, which: Indices) -> "_Boxes":
        return _Boxes(self.low[:, which], self.size[:, which], self.cell[which])


class _Partition(NamedTuple):
    boxes: _Boxes
    lowest: Floats  # density seen in each
    highest: Floats
    home: Indices  # each mark's box


def integrate(sampler: Sampler, grid: Grid, marks: Marks, count: float, rng: np.random.Generator) -> Integral:
    """For `count` samples."""
    boxes, lowest, highest, home = _subdivide(sampler, grid, marks, count)
    scale = count * boxes.size.prod(0)
    # A box's variance is at most a quarter of its spread squared, over its points: with these, far below
    # that of its count.
    wanted = (lowest / 8 + 2 * (highest - lowest)) * scale
    points = 4 + (wanted * min(1, 2 * max(len(marks.cells), _LEAST_POINTS) / max(wanted.sum(), 1))).astype(
        np.intp
    )
    worth = scale / points
    ceiling = lowest + _BLIND / worth

    box = np.repeat(np.arange(len(points)), points)
    coordinates = np.repeat(boxes.size, points, 1)
    coordinates *= rng.random(coordinates.shape)
    coordinates += np.repeat(boxes.low, points, 1)
    density = sampler.density(coordinates)
    weights = density * worth[box]
    whole = float(weights.sum()) / count
    weights[density > ceiling[box]] = 0
    sums = np.bincount(box, weights)
    scatter = np.bincount(box, (weights - (sums / points)[box]) ** 2) * points / (points - 1)

    # Where the points missed a thin part they show no variance. The samples there tell what it is.
    blind = marks.density > ceiling[home]
    missed = np.flatnonzero((marks.density > 1.5 * highest[home]) & ~blind)
    implied = grid.tally(marks.cells[missed], marks.density[missed] * worth[home[missed]])
    variance = np.maximum(grid.tally(boxes.cell, scatter), implied)
    covered = grid.tally(boxes.cell, np.bincount(box, density > 0) * worth) / grid.tally(boxes.cell, scale)
    expected = grid.tally(boxes.cell, sums)
    return Integral(
        expected, variance, np.nan_to_num(covered), whole, blind, coordinates, boxes.cell[box], weights
    )


def _subdivide(sampler: Sampler, grid: Grid, marks: Marks, count: float) -> _Partition:
    low = np.array([each.ravel() for each in np.meshgrid(*(e[:-1] for e in grid.edges), indexing="ij")])
    size = np.array([each.ravel() for each in np.meshgrid(*map(np.diff, grid.edges), indexing="ij")])
    boxes, room = _Boxes(low, size, np.arange(low.shape[1])), _MOST_BOXES
    # The marks whose boxes are not final, in order, and which of `boxes` holds each.
    moving, box = np.arange(len(marks.cells)), marks.cells
    finished, home, homes = [], np.empty_like(box), 0
    for halvings_left in reversed(range(_MOST_HALVINGS)):
        lowest, highest, changes = _probe(sampler, boxes)
        guided = box[: int(np.searchsorted(moving, marks.guides))]
        density = marks.density[moving[: len(guided)]]
        unseen = (density > 1.5 * highest[guided]) & (density < np.inf)
        np.maximum.at(highest, guided[unseen], density[unseen])

        # Across the greatest change; or, if the probes missed what is there, the side halved least.
        changes[:, guided[unseen]] = 0
        axis = np.where(changes.any(0), changes.argmax(0), (boxes.size / size[:, boxes.cell]).argmax(0))
        spread = (highest - 1.25 * lowest) * count * boxes.size.prod(0)
        rough = np.flatnonzero(spread > _MOST_SPREAD)
        rough = rough[boxes.size[axis[rough], rough] > 4 * np.spacing(abs(boxes.low[axis[rough], rough]))]
        rough = rough[np.argsort(-spread[rough])[: max(room // 6, _WORST_FEW) if halvings_left else 0]]

        rest = np.delete(np.arange(len(spread)), rough)
        finished.append((*boxes.chosen(rest), lowest[rest], highest[rest]))
        number = np.empty(len(spread), np.intp)
        number[rest], number[rough] = homes + np.arange(len(rest)), ~np.arange(len(rough))
        home[moving] = box = number[box]
        if not rough.size:
            break
        moving, box = moving[box < 0], ~box[box < 0]
        boxes, axis = _halve(boxes.chosen(rough), axis[rough]), axis[rough]
        middles = boxes.low[axis, len(rough) + np.arange(len(rough))]
        box += len(rough) * (marks.coordinates[axis[box], moving] >= middles[box])
        homes, room = homes + len(rest), room - 2 * len(rough)
    low, size, cell, lowest, highest = (np.concatenate(parts, -1) for parts in zip(*finished, strict=True))
    return _Partition(_Boxes(low, size, cell), lowest, highest, home)


def _probe(sampler: Sampler, boxes: _Boxes) -> tuple[Floats, Floats, Floats]:
    """Each box's least and greatest density, and how much that changes along each axis."""
    axes = len(boxes.low)
    shares = np.array(list(itertools.product(_PROBES, repeat=axes))).T
    places = boxes.low[:, None] + boxes.size[:, None] * shares[..., None]
    values = sampler.density(places.reshape(axes, -1)).reshape(*[len(_PROBES)] * axes, -1)
    within = tuple(range(axes))
    changes = np.array([abs(np.diff(values, axis=axis)).sum(within) for axis in within])
    return values.min(within), values.max(within), changes


def _halve(boxes: _Boxes, axis: Indices) -> _Boxes:
    """All the lower halves, and then all the upper."""
    step = np.where(np.arange(len(boxes.low))[:, None] == axis, boxes.size / 2, 0)
    return _Boxes(
        np.hstack([boxes.low, boxes.low + step]), np.tile(boxes.size - step, 2), np.tile(boxes.cell, 2)
    )
