"""Calls the user's two functions, and makes what they return into arrays of one form."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..errors import InvalidError
from .domains import FLOAT32_STEP, Domain, Floats

SampleFunction = Callable[[Any], Any]
PdfFunction = Callable[[Any], Any]

_CHUNK = 1 << 15  # points for each call, so that its temporary arrays stay in the cache


class Samples(NamedTuple):
    u: Floats  # (dimensions, N)
    points: Floats  # (components, N)
    weights: Floats

    def chosen(self, which: Any) -> "Samples":
        return Samples(self.u[:, which], self.points[:, which], self.weights[which])


class Sampler:
    def __init__(self, sample: SampleFunction, pdf: PdfFunction, domain: Domain, axis: int) -> None:
        self._sample, self._pdf, self.domain = sample, pdf, domain
        self._u_in_rows = self._points_in_rows = axis == 0
        self.step = 2.0**-53  # of the coarsest floats that either function has given

    def draw(self, rng: np.random.Generator, count: int, dimensions: int) -> Samples:
        # No number may round to 0 or 1 in float32.
        u = rng.random((dimensions, count)).clip(FLOAT32_STEP, 1 - FLOAT32_STEP)
        points, weights = zip(*map(self._draw_chunk, _chunks(u)), strict=True)
        return Samples(u, np.concatenate(points, 1, dtype=float), np.concatenate(weights, dtype=float))

    def _draw_chunk(self, u: Floats) -> tuple[Any, Any]:
        count, components = u.shape[1], self.domain.components
        argument = u[0] if len(u) == 1 else u if self._u_in_rows else u.T
        points, weights = self._sample(argument.copy()), np.ones(count)
        if isinstance(points, tuple) and len(points) == 2 and (components != 2 or np.ndim(points[0]) == 2):
            points, weights = points[0], np.ravel(points[1])
            if weights.size != count:
                raise InvalidError(
                    f"sample gave {weights.size} weights for {count} points; "
                    "return (points, valid), with one flag or weight for each"
                )
        if isinstance(points, tuple):
            points = np.broadcast_arrays(*points)
        points = np.asarray(points)
        shapes = [(count, components), (components, count), *[(count,)] * (components == 1)]
        if points.shape not in shapes or points.dtype.kind not in "fiu":
            usual = shapes[-1 if components == 1 else 0]
            raise InvalidError(
                f"sample was given u of shape {argument.shape} and gave {points.dtype} of shape "
                f"{points.shape}, but the domain needs floats of shape {usual}"
                + ("; if it takes u[0] and u[1], give axis=0" if len(u) > 1 and not self._u_in_rows else "")
            )
        self._points_in_rows = points.shape != shapes[0]
        points = points.reshape(components, count) if self._points_in_rows else points.T
        if points.any() and np.array_equal(points, points.astype(np.float32), equal_nan=True):
            self.step = FLOAT32_STEP  # whatever type they have been given since
        return points, weights

    def pdf(self, points: Floats) -> Floats:
        """The user's function gets points in the layout that the sampler gave them in."""
        return np.concatenate([np.empty(0), *map(self._pdf_of_chunk, _chunks(points))])

    def _pdf_of_chunk(self, points: Floats) -> Any:
        count = points.shape[1]
        argument = points.T if not self._points_in_rows else points[0] if len(points) == 1 else points
        values = np.asarray(self._pdf(argument.copy(order="K")))
        if values.shape not in ((), (count,), (count, 1), (1, count)) or values.dtype.kind not in "fiub":
            raise InvalidError(
                f"pdf was given points of shape {argument.shape} and gave {values.dtype} of shape "
                f"{values.shape}, but must give one number for each point"
            )
        if values.dtype == np.float32:
            self.step = FLOAT32_STEP
        return np.broadcast_to(values.ravel(), count)

    def density(self, coordinates: Floats) -> Floats:
        """For each unit of the domain's coordinates. A value that no pdf can have counts as 0."""

        def of_chunk(chunk: Floats) -> Floats:
            values = self._pdf_of_chunk(self.domain.points(chunk)) * self.domain.jacobian(chunk)
            return np.where((values > 0) & (values < np.inf), values, 0)

        return np.concatenate([np.empty(0), *map(of_chunk, _chunks(coordinates))])


def _chunks(array: Floats) -> list[Floats]:
    """Of even sizes, so that none is short enough to be taken for its transpose."""
    return np.array_split(array, -(-array.shape[1] // _CHUNK), 1) if array.size else []
