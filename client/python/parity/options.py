"""The types of a question's options. Written by scripts/python_options.py: do not edit."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

Method = Literal["block", "sequential", "regression"]


class Options(TypedDict, total=False):
    mask: ArrayLike  # (height, width); judge only where it is nonzero
    method: Method  # block, sequential or regression
    region: tuple[int, int, int, int]  # judge only this rectangle
    layers: str | Sequence[str]  # judge this layer, which must pass; repeat it for more
    all_layers: bool  # let every layer that is a mean of samples fail the verdict
    allow_nonfinite: bool  # judge a job that had NaN or Inf pushes refused
    block: int  # a block's side
    z: float  # the largest z that passes
    max_fail: float  # of blocks, in a comparison
    floor: float  # the least noise assumed
    tolerance: float  # overall (default 1%; furnace 0.1%)
    abs_tolerance: float  # the difference allowed however dark the picture is
    alpha: float  # the false-alarm budget
    finest: int  # the smallest cell a pass covers
    max_sample: float  # the largest value one sample can have
    independent: bool  # pixels share no randomness
    paired: bool  # both sides used the same seeds
