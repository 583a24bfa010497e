"""Assertions for a renderer's tests. Only a pass passes: undecided raises, as fail does."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._display import Illustrated, check_map_path
from ._library import StrPath
from .client import Client
from .distribution import (
    DistributionOptions,
    DistributionResult,
    DomainLike,
    PdfFunction,
    SampleFunction,
    check_distribution,
)
from .errors import Error, InvalidError, NoJobError
from .question import Options
from .results import Result, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

__tracebackhide__ = True  # pytest shows the test's own line

Renderer = Callable[[int], ArrayLike]  # from a seed to one batch
Operand = Renderer | StrPath  # or a job's name, or a state file


class VerdictError(AssertionError):
    """The verdict was not a pass. `result` has the details: a Result, or a sampler's DistributionResult."""

    def __init__(self, result: Any, advice: str = "") -> None:
        super().__init__(result, advice)
        self.result, self.advice = result, advice

    def __str__(self) -> str:
        return f"{self.result}\n{self.advice}".rstrip()


def _require_pass(result: Result | DistributionResult) -> None:
    if not result:
        advice = "Undecided is not a pass."
        raise VerdictError(result, advice if result.verdict is Verdict.UNDECIDED else "")


def assert_pass(result: Result) -> Result:
    _require_pass(result)
    for code, text in zip(result.warning_codes, result.warnings, strict=True):
        if code in ("progressive", "black"):  # nobody reads the result of a test that passes
            warnings.warn(text, stacklevel=2)
    return result


def assert_same(
    client: Client,
    ref: Operand,
    test: Operand,
    *,
    spp: int = 1,
    batches: int = 256,
    seed: int = 0,
    map: StrPath | None = None,
    **options: Unpack[Options],
) -> Result:
    """Asserts that two renderers converge to the same picture.

    A function is called with a new seed for each batch of `spp` samples, until there is a verdict or
    `batches` are spent. The sides get the same seeds only if `paired`. The method is sequential by default.
    `map` is where to save the heat map, whatever the verdict.
    """
    options.setdefault("method", "sequential")
    check_map_path(map)
    with _job(client, ref, "ref") as ref_job, _job(client, test, "test") as test_job:
        sides = [(ref, ref_job), (test, test_job)]
        feed = _feed(client, sides, spp, batches, seed, options)
        return _conclude(_judge(feed, lambda: client.compare(ref_job, test_job, **options), options), map)


def assert_furnace(
    client: Client,
    test: Operand,
    expected: ArrayLike = 1.0,
    *,
    spp: int = 1,
    batches: int = 256,
    seed: int = 0,
    map: StrPath | None = None,
    **options: Unpack[Options],
) -> Result:
    """Asserts that every pixel converges to `expected`. The rest is as in assert_same."""
    options.setdefault("method", "sequential")
    check_map_path(map)
    with _job(client, test, "test") as job:
        feed = _feed(client, [(test, job)], spp, batches, seed, options)
        return _conclude(_judge(feed, lambda: client.furnace(job, expected, **options), options), map)


def assert_distribution(
    sample: SampleFunction,
    pdf: PdfFunction,
    domain: DomainLike,
    *,
    map: StrPath | None = None,
    **options: Unpack[DistributionOptions],
) -> DistributionResult:
    """Asserts that `sample(u)` draws points with the density `pdf(points)`, by χ² tests. It needs no daemon.

    `map` is where to save a picture of both. The rest is as in parity.distribution.check_distribution.
    """
    check_map_path(map)
    result = check_distribution(sample, pdf, domain, **options)
    _save_map(result, map)
    _require_pass(result)
    return result


@contextlib.contextmanager
def _job(client: Client, operand: Operand, role: str) -> Iterator[str]:
    """The operand's job, dropped afterwards if it was made here. Paths are told apart as in parityctl."""
    if isinstance(operand, str) and "/" not in operand and not operand.endswith(".parity"):
        yield operand
        return
    job = f"assert-{role}-{uuid.uuid4().hex[:12]}"  # warnings name it
    if isinstance(operand, str | os.PathLike):
        client.load(job, operand, temporary=True)
    elif not callable(operand):
        raise TypeError(
            f"expected a function of a seed, a job's name or a path, not {type(operand).__name__}"
        )
    try:
        yield job
    finally:
        with contextlib.suppress(NoJobError):
            client.drop(job)


def _feed(
    client: Client, sides: list[tuple[Operand, str]], spp: int, batches: int, seed: int, options: Options
) -> Iterator[None]:
    """Yields each time that every side which renders has one more batch."""
    if batches < 1:
        raise InvalidError(f"batches must be at least 1, not {batches}")
    renderers = [(operand, job) for operand, job in sides if callable(operand)]
    paired = options.get("paired", False)
    seeds = itertools.count(seed)
    for index in range(batches if renderers else 1):
        for render, job in renderers:
            frame = render(seed + index if paired else next(seeds))
            client.push(job, frame, spp, pair_index=index if paired else None)
        yield


def _judge(feed: Iterator[None], ask: Callable[[], Result], options: Options) -> Result:
    # The block method may not be asked after every batch.
    for _ in feed:
        if options["method"] != "block" and (result := ask()).verdict is not Verdict.UNDECIDED:
            return result
    return ask()


def _conclude(result: Result, map: StrPath | None) -> Result:
    # The jobs may be dropped next, so a map that someone could look at is drawn now.
    if not result or "IPython" in sys.modules:
        with contextlib.suppress(Error):
            result.map_png()
    _save_map(result, map)
    return assert_pass(result)


def _save_map(result: Illustrated, map: StrPath | None) -> None:
    """Trouble with the map must not take the verdict's place."""
    if map is not None:
        try:
            result.save_map(map)
        except Error as error:
            warnings.warn(f"there is no map: {error}", stacklevel=3)
