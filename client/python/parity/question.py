"""A question for libparity. Its options have the names and defaults of parityctl's flags."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi, _tables
from ._library import library, text, unsigned
from .errors import InvalidError
from .options import Method, Options

__all__ = ["Colour", "Method", "Options", "Question", "build_question", "is_picture"]

Colour = float | Sequence[float]


class Question:
    """A parity_question, with all that it points to."""

    def __init__(self) -> None:
        self._as_parameter_ = _tables.new_struct("question")
        self._kept: list[object] = []
        library().parity_question_init(self)

    def set(self, member: str, value: Any) -> None:
        """`value` is of the member's ctypes type."""
        self._kept.append(value)
        place = ctypes.byref(self._as_parameter_, _tables.members()[member].offset)
        ctypes.memmove(place, ctypes.byref(value), ctypes.sizeof(value))

    def set_counts(self, **counts: int) -> None:
        for member, count in counts.items():
            self.set(member, ctypes.c_uint32(unsigned(member, count)))


def _method(_: str, name: str) -> ctypes.c_uint32:
    if name not in _abi.METHODS:
        raise InvalidError(f"method is {' or '.join(map(repr, _abi.METHODS))}, not {name!r}")
    return ctypes.c_uint32(_abi.METHODS.index(name))


def _region(option: str, region: Sequence[int]) -> Any:
    # To the library an empty region is the whole picture.
    if len(region) != 4 or 0 in region[2:]:
        raise InvalidError(f"{option} is (x, y, width, height) and not empty, not {region}")
    return (ctypes.c_uint32 * 4)(*(unsigned(option, value) for value in region))


def _tolerance(option: str, share: float) -> ctypes.c_double:
    # To the library 0 is the default.
    if not 0 < share < 1:
        raise InvalidError(f"{option} is a share above 0 and below 1, such as 0.01, not {share}")
    return ctypes.c_double(share)


def _colour(option: str, colour: ArrayLike) -> Any:
    values = np.ravel(colour)
    if values.size not in (1, 3):
        raise InvalidError(f"{option} is one number or (r, g, b), not {values.size} numbers")
    return (ctypes.c_double * 3)(*np.resize(values, 3))


# For each notation: from an option's name and value to its member.
_CONVERTERS: dict[str, Callable[[str, Any], Any]] = {
    "switch": lambda _, on: ctypes.c_uint32(bool(on)),
    "whole": lambda option, count: ctypes.c_uint32(unsigned(option, count)),
    "positive": lambda _, value: ctypes.c_double(value),
    "share": lambda _, share: ctypes.c_double(share),
    "tolerance": _tolerance,
    "method": _method,
    "region": _region,
}


def _set_mask(question: Question, mask: ArrayLike) -> None:
    chosen = np.ascontiguousarray(mask, dtype=bool)
    if chosen.ndim != 2:
        raise InvalidError(f"a mask has the shape (height, width), not {chosen.shape}")
    question.set("mask", chosen.ctypes.data_as(ctypes.c_void_p))
    question.set_counts(mask_height=chosen.shape[0], mask_width=chosen.shape[1])


def _set_layers(question: Question, layers: str | Sequence[str]) -> None:
    names = [text(name) for name in ([layers] if isinstance(layers, str) else layers)]
    # To the library no names are no choice.
    if not names:
        raise InvalidError("layers is a name or a list of names, and not empty")
    question.set(
        "layers", ctypes.cast((ctypes.c_char_p * len(names))(*names), ctypes.POINTER(ctypes.c_char_p))
    )
    question.set_counts(layer_count=len(names))


def _set_picture(question: Question, expected: ArrayLike) -> None:
    if np.ndim(expected) > 3 or np.size(expected) == 0:
        raise InvalidError(
            f"expected has the shape (height, width) or (height, width, channels), not {np.shape(expected)}"
        )
    picture = np.ascontiguousarray(np.atleast_3d(expected), np.float64)
    height, width, channels = picture.shape
    question.set("expected_picture", picture.ctypes.data_as(ctypes.c_void_p))
    question.set_counts(expected_height=height, expected_width=width, expected_channels=channels)


def is_picture(expected: ArrayLike, job_shape: Callable[[], tuple[int, int]]) -> bool:
    """One or three numbers are a colour in any shape, unless that is the shape of the job."""
    shape = np.shape(expected)
    if len(shape) < 2 or np.size(expected) not in (1, 3):
        return len(shape) >= 2
    return shape[:2] != (1, 1) and shape[:2] == job_shape()


def keyword_options() -> dict[str, _tables.Member]:
    """The table's options, less `expected`, which is an argument."""
    return {
        name: member for name, member in _tables.members().items() if member.notation and name != "expected"
    }


def build_question(
    ref: bytes | None, test: str, expected: ArrayLike, options: Options, as_picture: bool = False
) -> Question:
    question, known = Question(), keyword_options()
    given: dict[str, Any] = dict(options)
    for name, value in given.items():
        if name == "mask":
            _set_mask(question, value)
        elif name == "layers":
            _set_layers(question, value)
        elif name in known:
            question.set(name, _CONVERTERS[known[name].notation](name, value))
        else:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(known)}, mask")
    if as_picture:
        _set_picture(question, expected)
    else:
        question.set("expected", _colour("expected", expected))
    question.set("ref", ctypes.c_char_p(ref))
    question.set("test", ctypes.c_char_p(text(test)))
    return question
