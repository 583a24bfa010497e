"""Where samples lie. A domain has one or two coordinates in a finite box, in which cells are rectangles.

Points are (components, N) arrays here, and coordinates (axes, N).
"""

import abc
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import InvalidError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
DomainName = Literal["interval", "plane", "hemisphere", "sphere"]
DomainLike = DomainName | Sequence[float] | Sequence[Sequence[float]]

FLOAT32_STEP = 2.0**-24  # between floats just below 1


class Domain(abc.ABC):
    components: int
    axes: tuple[str, ...]
    unit = ""
    stray_summary: str  # of the samples that strays() finds
    stray_advice: str
    box: Floats  # (axes, 2), once fitted
    view: Floats  # the part of the box that gets evenly spaced cells: all of it, unless it is unbounded

    @abc.abstractmethod
    def fit(self, points: Floats) -> None:
        """Chooses coordinates that suit these points."""

    @abc.abstractmethod
    def coordinates(self, points: Floats) -> Floats: ...

    @abc.abstractmethod
    def points(self, coordinates: Floats) -> Floats: ...

    @abc.abstractmethod
    def jacobian(self, coordinates: Floats) -> Floats:
        """The length, area or solid angle for each unit of the coordinates."""

    @abc.abstractmethod
    def value(self, axis: int, coordinate: Any) -> Any:
        """What the user calls that coordinate."""

    @abc.abstractmethod
    def measures(self, edges: list[Floats]) -> Floats:
        """Each cell's length, area or solid angle."""

    @abc.abstractmethod
    def grain(self, edges: list[Floats], mass: Floats, covered: Floats, step: float) -> Floats:
        """The mass that rounding to floats can carry across each cell's border.

        `covered` is the share of each cell in which the pdf is positive.
        """

    @abc.abstractmethod
    def factors(self) -> dict[str, Callable[[Floats], Any]]:
        """Those that a pdf is apt to lack, by name, as functions of points."""

    @abc.abstractmethod
    def centre(self, points: Floats, weights: Floats) -> Floats: ...

    def rejects(self, points: Floats) -> Flags:
        """The points that a renderer would discard as a matter of course."""
        return np.zeros(points.shape[1], bool)

    @abc.abstractmethod
    def strays(self, points: Floats) -> Flags:
        """The points that should never have been given."""

    def ends(self, axis: int, coordinates: Floats) -> Floats:
        """The values of two borders, as the user would give them."""
        return np.asarray(self.value(axis, coordinates))


class Flat(Domain):
    """An interval or a rectangle. An unbounded axis is squeezed by asinh, which keeps heavy tails short."""

    stray_summary = "lie outside the domain"
    stray_advice = "check the domain's limits; if the sampler rejects these, return (points, valid)"
    _BEYOND = math.log(1e6)  # the pdf is integrated this much further out than the samples go

    def __init__(self, limits: Floats) -> None:
        self._limits, self.components = limits, len(limits)
        self.axes = ("x", "y")[: self.components]
        self._squeezes: dict[int, tuple[float, float]] = {}  # origin and scale

    def fit(self, points: Floats) -> None:
        self.box, self.view = self._limits.copy(), self._limits.copy()
        for axis, (limits, values) in enumerate(zip(self._limits, points, strict=True)):
            open_ends = np.isinf(limits)
            if not open_ends.any():
                continue
            values = values if values.size else np.zeros(1)
            origin = float(np.median(values) if open_ends.all() else limits[~open_ends][0])
            scale = float(np.median(abs(values - origin))) or 1.0
            self._squeezes[axis] = origin, scale
            reach = np.arcsinh((np.array([values.min(), values.max()]) - origin) / scale)
            self.view[axis] = np.where(open_ends, reach + [-1, 1], 0)
            self.box[axis] = np.where(open_ends, reach + [-self._BEYOND, self._BEYOND], 0)

    def coordinates(self, points: Floats) -> Floats:
        coordinates = points.copy()
        for axis, (origin, scale) in self._squeezes.items():
            coordinates[axis] = np.arcsinh((points[axis] - origin) / scale)
        return coordinates

    def points(self, coordinates: Floats) -> Floats:
        return np.stack([self.value(axis, each) for axis, each in enumerate(coordinates)])

    def jacobian(self, coordinates: Floats) -> Floats:
        jacobian = np.ones(coordinates.shape[1])
        for axis, (_, scale) in self._squeezes.items():
            jacobian *= scale * np.cosh(coordinates[axis])
        return jacobian

    def value(self, axis: int, coordinate: Any) -> Any:
        if axis not in self._squeezes:
            return coordinate
        origin, scale = self._squeezes[axis]
        return origin + scale * np.sinh(coordinate)

    def ends(self, axis: int, coordinates: Floats) -> Floats:
        return np.where(coordinates == self.box[axis], self._limits[axis], self.value(axis, coordinates))

    def measures(self, edges: list[Floats]) -> Floats:
        return _product([np.diff(self.value(axis, each)) for axis, each in enumerate(edges)])

    def grain(self, edges: list[Floats], mass: Floats, covered: Floats, step: float) -> Floats:
        grain = np.zeros_like(mass)
        for axis, each in enumerate(edges):
            values = self.value(axis, each)
            reach = 4 * step * np.minimum(abs(values[:-1]), abs(values[1:]))
            strips = mass.sum(1 - axis) * np.minimum(1, reach / np.maximum(np.diff(values), 1e-300))
            grain += np.expand_dims(strips, 1 - axis)
        return grain

    def factors(self) -> dict[str, Callable[[Floats], Any]]:
        if self.components == 1:
            return {"x": lambda p: abs(p[0]), "x²": lambda p: p[0] ** 2}
        return {"the radius": lambda p: np.hypot(*p), "x": lambda p: abs(p[0]), "y": lambda p: abs(p[1])}

    def centre(self, points: Floats, weights: Floats) -> Floats:
        points = points.copy()
        for axis, (origin, scale) in self._squeezes.items():  # heavy tails may have no mean
            points[axis] = points[axis].clip(origin - 20 * scale, origin + 20 * scale)
        return np.asarray(np.average(points, 1, weights))

    def strays(self, points: Floats) -> Flags:
        margin = (
            8 * FLOAT32_STEP * np.where(np.isinf(self._limits), 0, abs(self._limits)).max(1, keepdims=True)
        )
        outside = (points < self._limits[:, :1] - margin) | (points > self._limits[:, 1:] + margin)
        return np.asarray(outside.any(0))


class Directions(Domain):
    """Theta is the angle from +z, and phi that about it, from +x towards +y."""

    components, axes, unit = 3, ("theta", "phi"), "°"
    stray_summary = "are not of unit length"
    stray_advice = "check the sine that goes with the cosine, and normalise after any stretch"
    _LENGTH_ERROR = 1e-3  # a fast reciprocal square root stays within this

    def __init__(self, whole: bool) -> None:
        self._whole = whole

    def fit(self, points: Floats) -> None:
        # Phi's seam goes behind the lobe, if there is one.
        x, y = points[:2].sum(1)
        leans = math.hypot(x, y) > 0.1 * np.hypot(*points[:2]).sum()
        middle = math.pi / 2 * (round(math.atan2(y, x) / (math.pi / 2)) % 4) if leans else 0
        lowest = math.pi if self._whole else math.pi / 2
        self.box = self.view = np.array([[0, lowest], [middle - math.pi, middle + math.pi]])

    def coordinates(self, points: Floats) -> Floats:
        x, y, z = points
        phi = np.arctan2(y, x)
        return np.stack([np.arctan2(np.sqrt(x * x + y * y), z), phi + math.tau * (phi < self.box[1, 0])])

    def points(self, coordinates: Floats) -> Floats:
        theta, phi = coordinates
        sine = np.sin(theta)
        return np.stack([sine * np.cos(phi), sine * np.sin(phi), np.cos(theta)])

    def jacobian(self, coordinates: Floats) -> Floats:
        return np.asarray(np.sin(coordinates[0]))

    def value(self, axis: int, coordinate: Any) -> Any:
        return np.degrees(coordinate)

    def measures(self, edges: list[Floats]) -> Floats:
        return _product([np.diff(2 * np.sin(edges[0] / 2) ** 2), np.diff(edges[1])])

    def grain(self, edges: list[Floats], mass: Floats, covered: Floats, step: float) -> Floats:
        # Rounding a cosine near 1 moves whole rings of 2π·step steradians, or 4 times that once reflected.
        density: Floats = mass / (covered * self.measures(edges)).clip(1e-300)
        return 4 * math.tau * step * density

    def factors(self) -> dict[str, Callable[[Floats], Any]]:
        return {
            "cos(theta)": lambda p: abs(p[2]),
            "sin(theta)": lambda p: np.hypot(p[0], p[1]),
            "cos²(theta)": lambda p: p[2] ** 2,
            "cos³(theta)": lambda p: abs(p[2]) ** 3,
        }

    def centre(self, points: Floats, weights: Floats) -> Floats:
        return np.asarray(np.average(points, 1, weights))

    def rejects(self, points: Floats) -> Flags:
        return np.asarray(~points.any(0) | ((points[2] < 0) & (not self._whole)))

    def strays(self, points: Floats) -> Flags:
        return np.asarray(abs(np.sqrt(np.einsum("ij,ij->j", points, points)) - 1) > self._LENGTH_ERROR)


def _product(sides: list[Floats]) -> Floats:
    """Cells are always a table. An interval's has one column."""
    return np.outer(sides[0], sides[1] if len(sides) > 1 else 1.0)


def spell_range(low: float, high: float) -> list[str]:
    """With enough digits to tell the two apart."""
    closeness = abs(low) / (high - low) if 0 < high - low < math.inf else 1
    return [f"{end:.{3 + int(math.log10(max(closeness, 1)))}g}" for end in (low, high)]


def make_domain(given: DomainLike) -> Domain:
    if isinstance(given, str) and given in ("hemisphere", "sphere"):
        return Directions(whole=given == "sphere")
    named = {"interval": (0, 1), "plane": [(-math.inf, math.inf)] * 2}
    try:
        limits = np.array(named[given] if isinstance(given, str) else given, float, ndmin=2)
    except (KeyError, TypeError, ValueError):
        limits = np.empty(0)
    if limits.shape not in ((1, 2), (2, 2)) or not (limits[:, 0] < limits[:, 1]).all():
        raise InvalidError(
            "domain is 'interval', 'plane', 'hemisphere', 'sphere', (low, high) or "
            f"((left, right), (bottom, top)), not {given!r}"
        )
    return Flat(limits)
