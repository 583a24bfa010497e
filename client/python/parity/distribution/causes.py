"""Why the counts differ: the simplest change to the pdf that would make them agree."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .cells import Grid, Integral
from .chi_square import Counts, judge_cells
from .domains import Domain, Floats
from .flaws import spell
from .sampler import Samples

_CONSTANTS = {
    **{"2": 2, "4": 4, "π": math.pi, "2π": math.tau, "4π": 2 * math.tau, "π/2": math.pi / 2},
    **{"1/2": 0.5, "1/4": 0.25, "1/π": 1 / math.pi, "1/(2π)": 1 / math.tau, "1/(4π)": 0.5 / math.tau},
    "2/π": 2 / math.pi,
}
_AGREEING_P = 1e-3  # a changed pdf explains the samples if it reaches this
_WELL_FILLED = 100  # samples in a cell, for its ratio to say much
_JACOBIAN_ADVICE = "check the pdf's measure, and the Jacobian of each change of variables"


class Cause(NamedTuple):
    why: str
    to_do: str


def _name_of(factor: float) -> str:
    names = (name for name, value in _CONSTANTS.items() if math.isclose(factor, value, rel_tol=0.004))
    return next(names, f"{factor:.4g}")


@dataclass
class Evidence:
    """Of a fail in which both the samples and the pdf have some mass."""

    domain: Domain
    grid: Grid
    samples: Samples
    integral: Integral
    counts: Counts
    unweighted: Floats  # the observed counts, were every weight 1
    tolerance: float

    def cause(self) -> Cause:
        points = self.domain.points(self.integral.coordinates)
        return (
            self._mistaken_weights()
            or self._wrong_total()
            or self._wider_support()
            or self._missing_reflection(points)
            or self._missing_factor(points)
            or self._other_shape(points)
        )

    def _agree(self, counts: Counts) -> bool:
        return judge_cells(counts, self.tolerance)[0] >= _AGREEING_P

    def _with_shape(self, table: Floats) -> Counts:
        """The counts if the pdf were a multiple of this table."""
        expected = table * self.counts.observed.sum() / table.sum()
        change = np.nan_to_num(expected / self.counts.expected)
        return self.counts._replace(
            expected=expected, variance=self.counts.variance * change**2, grain=self.counts.grain * change
        )

    def _times(self, factor: Floats) -> Floats:
        """The expected counts if the pdf had this factor at the integral's points."""
        return self.grid.tally(self.integral.cells, self.integral.weights * factor)

    def _mistaken_weights(self) -> Cause | None:
        unit = 1 / self.samples.weights.mean()
        plain = self.counts._replace(observed=self.unweighted, heaviest=np.full(self.grid.shape, unit))
        if (self.samples.weights == 1).all() or not self._agree(plain):
            return None
        return Cause(
            "the sampler's second value is taken as a weight, and without it they agree",
            "if that value is a pdf or a path's throughput, return (points, value > 0)",
        )

    def _wrong_total(self) -> Cause | None:
        if not self._agree(self._with_shape(self.counts.expected)):
            return None
        factor = self.counts.observed.sum() / self.counts.expected.sum()
        return Cause(
            f"the shapes agree, but the pdf lacks a factor of {_name_of(factor)}",
            "check its normalisation: it must integrate to the share of samples that are kept",
        )

    def _wider_support(self) -> Cause | None:
        observed, expected = self.counts[:2]
        empty, filled = (observed == 0) & (expected > _WELL_FILLED / 4), observed > _WELL_FILLED
        if not (empty.any() and filled.any()) or abs(np.median((observed / expected)[filled]) - 1) > 0.02:
            return None
        share = expected[empty].sum() / expected.sum()
        return Cause(
            f"no sample falls where {100 * share:.3g}% of the pdf's integral lies",
            "return 0 wherever the sampler cannot go",
        )

    def _missing_reflection(self, points: Floats) -> Cause | None:
        """The Jacobian is 1/(4 wo·h). It can be fitted for any wi, since (4 wo·h)² = 8 (1 + wo·wi)."""
        observed, expected = self.counts[:2]
        filled = (observed > _WELL_FILLED) & (expected > 0)
        if len(points) != 3 or not filled.any():
            return None
        centres = np.stack([self._times(each)[filled] / expected[filled] for each in points], 1)
        squares, trust = (expected / observed)[filled] ** 2, np.sqrt(observed[filled])
        incident = np.linalg.lstsq(centres * trust[:, None], (squares / 8 - 1) * trust, rcond=None)[0]
        if abs(np.linalg.norm(incident) - 1) > 0.1:
            return None
        incident /= np.linalg.norm(incident)
        mended = self._times(np.maximum(8 * (1 + incident @ points), 1e-30) ** -0.5)
        if not self._explains(mended):
            return None
        return Cause(
            "the pdf lacks a reflection's Jacobian, 1/(4 wo·h)",
            "it is the half vector's density; divide it by that",
        )

    def _explains(self, table: Floats) -> bool:
        """A fitted or singular factor is integrated roughly, so nearly all of a gross misfit will do."""
        return self._misfit(table) < 0.05 * self._misfit(self.counts.expected) or self._agree(
            self._with_shape(table)
        )

    def _misfit(self, table: Floats) -> float:
        """The cells' mean squared z for a pdf of that shape."""
        counts = self._with_shape(table)
        mean = (counts.observed + counts.expected) / 2
        squares = (counts.observed - counts.expected) ** 2 / (counts.heaviest * mean + counts.variance)
        return float(squares[mean > 1].sum() / max((mean > 1).sum(), 1))

    def _missing_factor(self, points: Floats) -> Cause | None:
        tables = {}
        for name, factor in self.domain.factors().items():
            values = np.maximum(factor(points), 1e-30)
            tables[f"lacks a factor of {name}"] = self._times(values)
            tables[f"has a factor of {name} too many"] = self._times(1 / values)
        best = min(tables, key=lambda name: self._misfit(tables[name]))
        if not self._explains(tables[best]):
            return None
        constant = self.counts.observed.sum() / tables[best].sum()
        also = "" if abs(constant - 1) < 0.01 else f", and must then be multiplied by {_name_of(constant)}"
        return Cause(f"the pdf {best}{also}", _JACOBIAN_ADVICE)

    def _other_shape(self, points: Floats) -> Cause:
        """A shift or a change of width, if either is clear."""
        sides = [(self.samples.points, self.samples.weights), (points, self.integral.weights)]
        centres = [self.domain.centre(*side) for side in sides]
        widths = [_width(*side, centre) for side, centre in zip(sides, centres, strict=True)]
        clear = 10 / math.sqrt(len(self.samples.weights))
        shift, growth = np.linalg.norm(centres[0] - centres[1]) / max(widths), widths[0] / widths[1] - 1
        if shift > max(4 * abs(growth), clear):
            places = 3 - math.floor(math.log10(max(widths)))
            seen, wanted = (spell(np.round(each, places), 9) for each in centres)
            return Cause(
                f"the samples centre on {seen}, and the pdf on {wanted}",
                "check that both use the same frame, signs and parameters",
            )
        if abs(growth) > clear:
            way = "wider" if growth > 0 else "narrower"
            return Cause(
                f"the samples are spread {abs(growth):.1%} {way} than the pdf",
                "check that both use the same roughness, or other width, and the same formula for it",
            )
        return Cause("no simple cause shows", _JACOBIAN_ADVICE)


def _width(points: Floats, weights: Floats, centre: Floats) -> float:
    """The geometric mean of the distance from the centre, which even heavy tails have."""
    distances = np.maximum(np.linalg.norm(points - centre[:, None], axis=0), 1e-300)
    return math.exp(np.average(np.log(distances), weights=weights))
