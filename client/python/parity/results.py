"""What the daemon answers. Attributes have the names of parityctl's JSON keys.

A number that is not known yet is NaN. What only another method or verdict gives is None.
"""

import enum
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._display import Illustrated
from .options import Method

RGB = tuple[float, float, float]
NoiseKind = Literal["measured", "given", "per_sample", "borrowed", "none"]


class Verdict(str, enum.Enum):
    """Equal to its text: `result.verdict == "pass"`."""

    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Status:
    job: str
    width: int
    height: int
    kind: Literal["batch", "sums"]
    batches: int  # pushes applied
    samples: int  # per pixel
    sources: int
    mean: RGB
    noise: float  # a pixel's RMS standard error over the picture's mean
    convergence: float  # noise falls as samples to this power, ideally -0.5
    rate: float  # recent samples per pixel a second
    last_push: float  # seconds since 1970
    idle_seconds: float
    sealed: bool
    nonfinite: int  # pushes refused for NaN or Inf
    repeated: int  # pushes equal to an earlier one
    torn: int  # pushes whose borrowed frame changed while it was being read
    reloads: int  # times that the daemon, short of memory, evicted it and read it back
    running_averages: bool = False  # the pushes look like them, so `noise` is understated
    layers: int = 1
    channels: int = 3  # in all layers
    layer: str = "RGB"  # the main one, which `mean` and `noise` are of
    timed: int = 0  # pushes that came with their CPU time
    seconds: float = 0.0  # their sum


@dataclass(frozen=True)
class Counters:
    """One client's own totals."""

    pushes: int
    shared: int  # sent through shared memory
    warmup: int  # dropped as warm-up
    duplicates: int  # that the daemon already had
    lost_pushes: int
    lost_samples: int
    reconnects: int
    coarse: int = 0  # running averages too coarse for their steps


@dataclass(frozen=True)
class LayerStatus:
    name: str
    channels: int
    channel_names: tuple[str, ...]  # "" for one without
    mean: tuple[float, ...]  # of each channel
    noise: float  # as in Status


class Picture(NamedTuple):
    """Two (height, width, channels) arrays, top row first."""

    mean: NDArray[np.float64]
    variance: NDArray[np.float64]  # of that mean


@dataclass(frozen=True)
class Sides:
    ref: int
    test: int


@dataclass(frozen=True)
class Image:
    """The means over the pixels judged."""

    ref: RGB
    test: RGB
    z: float | None


@dataclass(frozen=True)
class Difference:
    """The whole picture's (test - ref) / |ref|, and its bounds."""

    relative: RGB
    lower: RGB
    upper: RGB


@dataclass(frozen=True)
class Visible:
    """The smallest relative differences that would have shown."""

    image: float
    block: float


@dataclass(frozen=True)
class Worst:
    z: float
    bx: int
    by: int
    channel: int


@dataclass(frozen=True)
class Scale:
    """What the sequential method knows at one cell size, relative to each cell's brightness."""

    cell: int  # side, in pixels
    differ: int  # cells that differ
    bound: float  # no cell's difference is larger
    tolerance: float
    visible: float
    excess: float  # a pass needs 1 or less
    delta: float = math.nan  # `bound`, as a difference of values


@dataclass(frozen=True)
class Work:
    """What a pass would still take, for the test side."""

    factor: float
    batches: float
    seconds: float
    both_sides: bool = False  # the reference needs as much


@dataclass(frozen=True)
class Region:
    x: int
    y: int
    width: int
    height: int
    difference: float  # of its clearest cell
    channel: int
    cell: int
    overall: float = math.nan  # its own relative difference in that channel
    delta: float = math.nan  # the same as test - ref


@dataclass(frozen=True)
class Noise:
    """How each side's is known. All but "measured" are finished pictures."""

    ref: NoiseKind
    test: NoiseKind


@dataclass(frozen=True)
class Rect:
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class LayerResult:
    """One layer's own verdict. Its figures are over the whole picture, in its most telling channel."""

    name: str
    verdict: Verdict
    required: bool  # the job passes only once this layer does
    channels: int
    channel: int
    channel_name: str
    absolute: bool  # as in a Result
    ref: float
    test: float
    difference: float  # relative, like its bounds
    lower: float
    upper: float
    clarity: float  # its clearest difference over what chance allows
    excess: float  # sequential: its bounds over the tolerance; a pass needs 1 or less
    where: Rect  # its clearest region; all zero if it has none


@dataclass(frozen=True)
class Pattern:
    """The clearest difference that is finer than the cells, or spread too thinly for them."""

    kind: Literal["fine", "wide", "shift", "blur"]
    where: Rect  # most of it lies
    clarity: float  # its score over what chance allows; above 1 is a fail
    size: float  # of a typical pixel's difference there, relative to its brightness


@dataclass(frozen=True)
class Cause:
    """A change that would turn the reference into the test. The sizes of other kinds are None."""

    kind: Literal["gain", "shift", "blur", "flip", "channel_order", "encoding", "clamp"]
    explains: float  # a share of the difference
    factor: RGB | None = None  # a gain's
    x: float | None = None  # a shift's, in pixels to the right
    y: float | None = None  # and down
    sigma: float | None = None  # a blur's standard deviation in pixels; below zero if the test is sharper
    loss: float | None = None  # a clamp's: the share of the light that it removes
    level: float | None = None  # a clamp of pixels: the value at which they stop
    form: str | None = None  # a gain's name, a flip's axis, the channels' order, or an encoding's direction


@dataclass(frozen=True)
class Spread:
    """Where most of a difference lies."""

    kind: Literal["everywhere", "dim", "bright", "edges", "one_place"]
    share: float


@dataclass(frozen=True)
class Blocker:
    """The cell that is furthest from a pass. Its figures are as in a Scale."""

    x: int
    y: int
    width: int
    height: int
    cell: int
    channel: int
    bound: float
    tolerance: float


@dataclass(frozen=True)
class Line:
    """A part of a verdict's explanation, for people: its wording may change."""

    label: str  # "how much", "where", "why" or "to do"
    text: str


def explain(verdict: Verdict, summary: str, lines: Iterable[Line]) -> str:
    return "\n".join([f"{verdict.upper()}  {summary}", *(f"  {line.label:10} {line.text}" for line in lines)])


@dataclass(frozen=True)
class SecondOpinion:
    verdict: Verdict
    summary: str


@dataclass(frozen=True, repr=False)
class Result(Illustrated):
    """True only for a pass. str() explains it, and a notebook shows that with its heat map."""

    verdict: Verdict
    summary: str
    method: Method
    furnace: bool
    width: int
    height: int
    pixels: int  # judged
    batches: Sides
    samples: Sides
    image: Image
    difference: Difference
    visible: Visible
    regions: tuple[Region, ...]  # clearest first
    regions_omitted: int
    warnings: tuple[str, ...]
    warning_codes: tuple[str, ...]
    # A furnace test.
    mean: RGB | None = None
    # The block method.
    block: int | None = None
    blocks: int | None = None
    failed: int | None = None
    allowed: int | None = None
    worst: Worst | None = None
    # The sequential and regression methods.
    tolerance: float | None = None
    paired: bool | None = None
    pairs: int | None = None
    scales: tuple[Scale, ...] | None = None  # finest first
    work: Work | None = None
    # Any method.
    absolute: bool = False  # the means are near zero, so read the deltas and not the relative figures
    noise: Noise = Noise("measured", "measured")
    # Jobs with layers. The figures above are of up to three channels of `layer`, from `first_channel` on.
    layer: str | None = None
    first_channel: int | None = None
    channel_names: tuple[str, ...] | None = None
    layers: tuple[LayerResult, ...] | None = None  # those that differ, clearest first; then any awaited
    pattern: Pattern | None = None
    # A fail.
    causes: tuple[Cause, ...] | None = None  # likeliest first, and perhaps none
    spread: Spread | None = None
    change: Literal["brightness", "noise", "either"] | None = None  # by the regression method
    noise_ratio: float | None = None  # regression: the test's noise for each push over the reference's
    typical: bool | None = None  # regression: differences and bounds are of a typical pixel's brightness
    # An undecided answer. Either option alone would make it a pass; NaN and 0 if it would not.
    blocker: Blocker | None = None
    passing_tolerance: float | None = None
    passing_finest: int | None = None
    sequential: SecondOpinion | None = None  # where the block method warns that it may mislead
    lines: tuple[Line, ...] = ()  # none from release 0.1.0's daemon
    # Of the main layer, or the first that was asked for; NaN if unknown. The bounds hold 95 times in 100.
    efficiency: float = math.nan  # the reference's variance x CPU time over the test's
    efficiency_lower: float = math.nan
    efficiency_upper: float = math.nan
    efficiency_summary: str | None = None  # as a sentence; None if unknown, and for a fail
    sample_noise: float = math.nan  # one sample's standard deviation in the test, over that in the reference
    sample_noise_lower: float = math.nan
    sample_noise_upper: float = math.nan

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PASS

    def __str__(self) -> str:
        warnings = [Line("warning", text) for text in self.warnings]
        efficiency = [Line("efficiency", self.efficiency_summary)] if self.efficiency_summary else []
        return explain(self.verdict, self.summary, [*self.lines, *efficiency, *warnings])

    def __repr__(self) -> str:
        return f"<Result {self.verdict}: {self.summary}>"
