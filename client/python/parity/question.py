"""The options of a question. They have the names and defaults of parityctl's flags."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._library import text, unsigned
from .errors import InvalidError

Method = Literal["block", "sequential"]
Colour = float | Sequence[float]


class Options(TypedDict, total=False):
    method: Method
    region: tuple[int, int, int, int]  # x, y, width, height, from the top left
    mask: ArrayLike  # (height, width); judge only where it is nonzero
    allow_nonfinite: bool
    # The block method.
    block: int
    z: float
    max_fail: float
    floor: float
    # The sequential method.
    tolerance: float
    alpha: float
    finest: int
    max_sample: float
    independent: bool
    paired: bool


def _method(name: str) -> dict[str, Any]:
    if name not in _abi.METHODS:
        raise InvalidError(f"method is 'block' or 'sequential', not {name!r}")
    return {"method": _abi.METHODS.index(name)}


def _region(region: Sequence[int]) -> dict[str, Any]:
    # To the library an empty region is the whole picture.
    if len(region) != 4 or 0 in region[2:]:
        raise InvalidError(f"region is (x, y, width, height) and not empty, not {region}")
    return {"region": _abi.parity_rect(*(unsigned("region", value) for value in region))}


def _mask(mask: ArrayLike) -> dict[str, Any]:
    chosen = np.ascontiguousarray(mask, dtype=bool)
    if chosen.ndim != 2:
        raise InvalidError(f"a mask has the shape (height, width), not {chosen.shape}")
    height, width = chosen.shape
    return {"mask": chosen.ctypes.data, "mask_width": width, "mask_height": height, "mask_owner": chosen}


def _tolerance(share: float) -> dict[str, Any]:
    # To the library 0 is the default.
    if not 0 < share < 1:
        raise InvalidError(f"tolerance is a share above 0 and below 1, such as 0.01, not {share}")
    return {"tolerance": share}


_CONVERTERS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "method": _method,
    "region": _region,
    "mask": _mask,
    "tolerance": _tolerance,
    "block": lambda side: {"block": unsigned("block", side)},
    "finest": lambda side: {"finest": unsigned("finest", side)},
}


def build_question(ref: bytes | None, test: str, expected: Colour, options: Options) -> _abi.parity_question:
    members: dict[str, Any] = dict(_abi.QUESTION_DEFAULTS)
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(Options.__annotations__)}")
        if name in _CONVERTERS:
            members.update(_CONVERTERS[name](value))
        else:
            members[name] = bool(value) if Options.__annotations__[name] is bool else value
    colour = np.ravel(expected)
    if colour.size not in (1, 3):
        raise InvalidError(f"expected is one number or (r, g, b), not {expected}")
    size = ctypes.sizeof(_abi.parity_question)
    return _abi.parity_question(size, ref, text(test), tuple(np.resize(colour, 3)), **members)
