"""From a sampler and its pdf to a verdict."""

import math
import operator
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from .._display import Illustrated
from ..errors import InvalidError, LimitError
from ..results import Line, Verdict, explain
from . import flaws
from .causes import Evidence
from .cells import Grid, Marks, integrate
from .chi_square import Blocks, Counts, judge_cells, judge_total, visible_error
from .domains import Domain, DomainLike, Floats, Indices, make_domain, spell_range
from .flaws import Finding
from .picture import Chart
from .sampler import PdfFunction, SampleFunction, Sampler

LEAST_SAMPLES, MOST_SAMPLES, MOST_DIMENSIONS = 1000, 20_000_000, 32
_GUIDE_SHARE = 0.1  # of the samples: these choose the cells and guide the integral, and are not counted
_MOST_BLIND_SHARE = (
    0.05  # of the samples: if rounding or blind spots could hide more, a pass would mean little
)


class DistributionOptions(TypedDict, total=False):
    """The keywords of check_distribution."""

    samples: int
    dimensions: int | None
    axis: int
    seed: int
    alpha: float
    tolerance: float


@dataclass(frozen=True, repr=False)
class DistributionResult(Illustrated):
    """True only for a pass. str() explains it, and a notebook shows that with its map."""

    verdict: Verdict
    summary: str
    lines: tuple[Line, ...]
    samples: int
    kept: float  # the share that was not rejected; or the mean weight
    integral: float = math.nan  # of the pdf
    p_value: float = math.nan  # not known if a sample, or a value of the pdf, was impossible

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PASS

    def __str__(self) -> str:
        return explain(self.verdict, self.summary, self.lines)

    def __repr__(self) -> str:
        return f"<DistributionResult {self.verdict}: {self.summary}>"


def check_distribution(
    sample: SampleFunction,
    pdf: PdfFunction,
    domain: DomainLike,
    *,
    samples: int = 1_000_000,
    dimensions: int | None = None,
    axis: int = -1,
    seed: int = 0,
    alpha: float = 1e-5,
    tolerance: float = 1e-4,
) -> DistributionResult:
    """Does `sample` draw points with the density `pdf`?

    sample(u) takes uniform numbers, (N, dimensions), or (dimensions, N) with axis=0, or (N,) if there is one.
    It gives points, or (points, valid) with a flag or a weight for each. pdf(points) gives the density for
    each unit of length, area or solid angle, and integrates to the share of samples that are kept.
    domain: "interval" (0 to 1), (low, high), "plane", ((left, right), (bottom, top)), "hemisphere" (about +z)
    or "sphere". Limits may be infinite. dimensions: by default 1 on an interval, else 2.
    alpha: the chance of a false alarm. tolerance: the pdf's relative error that never fails.
    """
    space = make_domain(domain)
    dimensions = len(space.axes) if dimensions is None else dimensions
    _check_options(samples, dimensions, axis, seed, alpha, tolerance)
    with np.errstate(all="ignore"):  # np.where(inside, formula, 0) is how a pdf is written
        trial = _Trial(Sampler(sample, pdf, space, axis), samples, dimensions, seed)
        return trial.run(alpha, tolerance)


def _check_options(
    samples: int, dimensions: int, axis: int, seed: int, alpha: float, tolerance: float
) -> None:
    if operator.index(samples) > MOST_SAMPLES:
        raise LimitError(f"samples is at most {MOST_SAMPLES:,}, not {samples:,}")
    for name, value, holds, rule in (
        ("samples", samples, samples >= LEAST_SAMPLES, f"at least {LEAST_SAMPLES:,}"),
        ("dimensions", dimensions, 1 <= dimensions <= MOST_DIMENSIONS, f"from 1 to {MOST_DIMENSIONS}"),
        ("axis", axis, axis in (-1, 0, 1), "0 for u[0] and u[1], or -1 for u[:, 0] and u[:, 1]"),
        ("seed", seed, seed >= 0, "0 or more"),
        ("alpha", alpha, 0 < alpha <= 0.5, "above 0, and at most 0.5"),
        ("tolerance", tolerance, 0 <= tolerance < 1, "a share from 0 and below 1, such as 0.001"),
    ):
        if not holds:
            raise InvalidError(f"{name} is {rule}, not {value}")


class _Trial:
    def __init__(self, sampler: Sampler, drawn: int, dimensions: int, seed: int) -> None:
        self.sampler, self.domain, self.drawn = sampler, sampler.domain, drawn
        self.rng = np.random.default_rng(seed)
        samples = sampler.draw(self.rng, drawn, dimensions)
        rejected = (samples.weights == 0) | self.domain.rejects(samples.points)
        self.samples = samples.chosen(~rejected) if rejected.any() else samples
        self.kept = float(self.samples.weights.sum()) / drawn
        self.count = drawn - int(_GUIDE_SHARE * drawn)
        self.guides = int((~rejected[: drawn - self.count]).sum())

    def run(self, alpha: float, tolerance: float) -> DistributionResult:
        if flaw := flaws.flaw_of_samples(self.sampler, self.samples):
            return self._result(Verdict.FAIL, flaw, f"{self.drawn:,} samples were drawn")
        self.domain.fit(self.samples.points[:, : self.guides])
        values = self.sampler.pdf(self.samples.points)
        flaw = flaws.flaw_of_pdf(self.sampler, self.rng)
        flaw = flaw or flaws.flaw_of_support(self.sampler, self.samples, values, self.drawn)
        self._count(values, is_sound=not flaw)
        p_of_cells, blocks = judge_cells(self.counts, tolerance)
        p_value = min(1.0, 2 * p_of_cells, 2 * judge_total(self.counts, self.weights, self.count, tolerance))

        if flaw:
            verdict, finding, p_value = Verdict.FAIL, flaw, math.nan
        elif p_value < alpha:
            verdict, finding = Verdict.FAIL, self._difference(blocks, p_value, tolerance)
        elif obstacle := self._obstacle():
            verdict, finding = Verdict.UNDECIDED, obstacle
        else:
            visible = visible_error(self.counts, alpha, tolerance)
            summary = f"the samples follow the pdf; an error of {visible:.1%} in 1/16 of them would show"
            verdict, finding = Verdict.PASS, Finding(summary, "", "", "")
        result = self._result(verdict, finding, self._amount(), self.integral.whole, p_value)
        edges = [self.domain.value(axis, each) for axis, each in enumerate(self.grid.edges)]
        measures, failed = self.domain.measures(self.grid.edges), verdict is Verdict.FAIL
        result._illustrate(Chart(self.domain.axes, edges, measures, self.counts, blocks, failed))
        return result

    def _amount(self) -> str:
        whole, counts = self.integral.whole, self.counts
        error = whole * max(2 * math.sqrt(counts.variance.sum()) / max(counts.expected.sum(), 1), 1e-4)
        is_plain = (self.samples.weights == 1).all()
        kept = f"{self.kept:.2%} are kept" if is_plain else f"the mean weight is {self.kept:#.5g}"
        return f"the pdf integrates to {whole:#.5g} ± {error:.1g}; of {self.drawn:,} samples, {kept}"

    def _result(self, verdict: Verdict, finding: Finding, amount: str, *figures: float) -> DistributionResult:
        texts = zip(("how much", "where", "why", "to do"), (amount, *finding[1:]), strict=True)
        lines = tuple(Line(label, text) for label, text in texts if text)
        return DistributionResult(verdict, finding.summary, lines, self.drawn, self.kept, *figures)

    def _count(self, values: Floats, is_sound: bool) -> None:
        """`values` is the pdf at each sample. Counts are in units of the mean weight."""
        unit = float(self.samples.weights.mean()) if values.size else 1.0
        coordinates = self.domain.coordinates(self.samples.points)
        self.grid = grid = Grid(self.domain, coordinates[:, : self.guides], len(values))
        density = np.where(values == np.inf, values, values * self.domain.jacobian(coordinates))
        marks = Marks(coordinates, density, grid.locate(coordinates), self.guides)
        self.integral = integrate(self.sampler, grid, marks, self.count / unit, self.rng)

        # Samples that rounding has put just past the pdf's border would be alone in their cells.
        counted = ~self.integral.blind & ((values > 0) | (not is_sound))
        counted[: self.guides] = False
        cells, self.weights = marks.cells[counted], self.samples.weights[counted] / unit
        unweighted = grid.tally(cells)
        self.unweighted = unweighted / unit

        expected, variance = self.integral.expected, self.integral.variance
        grain = self.domain.grain(grid.edges, expected, self.integral.covered, self.sampler.step)
        heaviest = _heaviest_weights(cells, self.weights, unweighted)
        self.counts = Counts(grid.tally(cells, self.weights), expected, variance, heaviest, grain)

    def _obstacle(self) -> Finding | None:
        """What makes the test too blind for a pass to mean anything."""
        total, weights = self.counts.observed.sum(), self.weights
        if not weights.size or total < LEAST_SAMPLES / 2 * np.average(
            self.counts.heaviest, weights=self.counts.observed
        ):
            why = "nearly all are rejected, or a few weights outweigh the rest"
            return Finding("too few samples count", "", why, "check the domain, or draw more samples")
        if self.counts.grain.max() > _MOST_BLIND_SHARE * total:
            why = "the pdf is too sharp for the precision of its floats"
            return Finding("rounding could hide a fault", "", why, "compute in float64, or test a wider lobe")
        is_noisy = self.counts.variance.sum() > 4 * total * self.counts.heaviest.max()
        if is_noisy or self.integral.blind.mean() > _MOST_BLIND_SHARE:
            why = "it has more peaks or edges than can be followed"
            return Finding("the pdf's integral is too uncertain", "", why, "test a smaller or smoother case")
        return None

    def _difference(self, blocks: Blocks, p_value: float, tolerance: float) -> Finding:
        counts = self.counts
        observed, expected = counts.observed.sum(), counts.expected.sum()
        if not observed or not expected:
            summary = "the pdf is zero" if observed else "every sample is rejected, but the pdf is not zero"
            return Finding(
                summary, "everywhere", "the two do not meet", "check the domain, and which way is up"
            )

        where = (
            f"most clearly at {_worst_place(self.domain, self.grid, blocks)}: "
            f"{blocks.observed[blocks.worst]:,.0f} samples for {blocks.expected[blocks.worst]:,.0f} expected"
        )
        evidence = Evidence(
            self.domain, self.grid, self.samples, self.integral, counts, self.unweighted, tolerance
        )
        return Finding(f"the samples do not follow the pdf ({_chance(p_value)})", where, *evidence.cause())


def _heaviest_weights(cells: Indices, weights: Floats, samples: Floats) -> Floats:
    """A sum of weights varies no more than a count would, in units of the heaviest.

    A cell with few samples may not have met its own heaviest, so it is given the heaviest of all.
    """
    heaviest = np.ones(samples.size)
    heavy = weights > 1
    np.maximum.at(heaviest, cells[heavy], weights[heavy])
    return np.where(samples >= 100, heaviest.reshape(samples.shape), heaviest.max())


def _chance(p_value: float) -> str:
    return f"p = {p_value:.2g}" if p_value > 1e-99 else "p < 1e-99"


def _worst_place(domain: Domain, grid: Grid, blocks: Blocks) -> str:
    ranges = []
    for axis, edges in enumerate(grid.edges):
        if blocks.z.shape[axis] > 1:
            low, high = spell_range(*domain.ends(axis, blocks.worst_range(axis, edges)))
            ranges.append(f"{domain.axes[axis]} {low}{domain.unit} to {high}{domain.unit}")
    return ", ".join(ranges)
