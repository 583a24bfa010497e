"""What is wrong with a sampler or a pdf before any statistics: values that neither may give."""

import itertools
from typing import NamedTuple

import numpy as np

from .domains import FLOAT32_STEP, Flags, Floats
from .sampler import Sampler, Samples

_ROUNDING_SHARE = 1e-5  # of samples, or of the domain: so few may lie just past a border or a guard
_PDF_PROBES = 1 << 15


class Finding(NamedTuple):
    summary: str
    where: str
    why: str
    to_do: str


def spell(point: Floats, digits: int = 6) -> str:
    numbers = ", ".join(f"{value + 0.0:.{digits}g}" for value in point)
    return numbers if len(point) == 1 else f"({numbers})"


def _of_samples(samples: Samples, flawed: Flags, summary: str, why: str, to_do: str) -> Finding:
    first = flawed.argmax()
    where = f"u = {spell(samples.u[:, first], 17)} gives {spell(samples.points[:, first])}"
    return Finding(f"{flawed.sum():,} of the samples {summary}", where, why, to_do)


def flaw_of_samples(sampler: Sampler, samples: Samples) -> Finding | None:
    """`samples` are those that were not rejected."""
    if (flawed := ~np.isfinite(samples.points).all(0)).any():
        why = "the root of a negative number, or a division by zero, is likely"
        to_do = "guard it; if the sampler rejects these, return (points, valid)"
        return _of_samples(samples, flawed, "are NaN or infinite", why, to_do)
    if (flawed := ~((samples.weights > 0) & (samples.weights < np.inf))).any():
        why = f"its weight is {samples.weights[flawed.argmax()]:g}"
        to_do = "give a sample that is rejected the weight 0"
        return _of_samples(samples, flawed, "have weights that are negative, NaN or infinite", why, to_do)
    if (flawed := sampler.domain.strays(samples.points)).any():
        domain = sampler.domain
        return _of_samples(
            samples, flawed, domain.stray_summary, "rounding cannot explain it", domain.stray_advice
        )
    return None


def flaw_of_pdf(sampler: Sampler, rng: np.random.Generator) -> Finding | None:
    view = sampler.domain.view
    coordinates = rng.uniform(view[:, :1], view[:, 1:], (len(view), _PDF_PROBES))
    points = sampler.domain.points(coordinates)
    values = sampler.pdf(points)
    negative = values * sampler.domain.jacobian(coordinates) * np.diff(view).prod() < -_ROUNDING_SHARE
    for flawed, what in ((~np.isfinite(values), "NaN or infinite"), (negative, "negative")):
        if flawed.sum() > 8:  # fewer could be rounding at a singularity
            first = flawed.argmax()
            return Finding(
                f"the pdf is {what} in about {100 * flawed.mean():.2g}% of the domain",
                f"at {spell(points[:, first])} it is {values[first]:.3g}",
                "its formula is probably used beyond where it holds",
                "return 0 wherever the sampler cannot go",
            )
    return None


def flaw_of_support(sampler: Sampler, samples: Samples, values: Floats, drawn: int) -> Finding | None:
    """`values` is the pdf at each sample. It must be positive there, or within float32's rounding."""
    flawed = ~(values > 0)
    doubtful = samples.points[:, flawed]
    reach = 8 * FLOAT32_STEP * abs(doubtful).max(0)
    excused = np.zeros(doubtful.shape[1], bool)
    for signs in itertools.product((-1, 1), repeat=len(doubtful)):
        excused |= sampler.pdf(doubtful + np.outer(signs, reach)) > 0
    flawed[flawed] = ~excused
    if flawed.sum() <= max(_ROUNDING_SHARE * drawn, 2):
        return None
    summary = f"lie where the pdf is {values[flawed.argmax()] + 0.0:.3g}"
    if len(doubtful) == 3 and (samples.points[2, flawed] < 0).all():
        to_do = "if the renderer discards these, use the domain 'hemisphere', or return (points, valid)"
        return _of_samples(samples, flawed, summary, "all of them are below the horizon", to_do)
    to_do = "check the limits in both; if the sampler rejects these, return (points, valid)"
    return _of_samples(samples, flawed, summary, "the sampler goes further than the pdf allows", to_do)
