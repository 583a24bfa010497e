"""Describes numpy arrays to libparity where they lie, and copies only those that it cannot read."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._library import text, unsigned
from .errors import InvalidError, MismatchError


class View(NamedTuple):
    array: NDArray[Any]  # keeps the memory alive
    address: int  # of the first row in memory
    layout: _abi.parity_layout
    half: bool = False  # the caller's array was float16


def _picture(pixels: ArrayLike) -> NDArray[Any]:
    array = np.asarray(pixels)
    if array.ndim != 3 or array.shape[2] not in (3, 4) or array.size == 0:
        raise InvalidError(f"a picture has the shape (height, width, 3 or 4), not {array.shape}")
    if array.dtype.kind != "f":
        raise InvalidError(
            f"a picture holds linear floats, not {array.dtype}; push radiance, before any tone mapping"
        )
    return array


def _in_place(array: NDArray[Any], dtype: type) -> View | None:
    height, width, depth = array.shape
    row, pixel, value = array.strides
    size = array.itemsize
    # numpy leaves the stride of an axis of length 1 arbitrary.
    pixel = pixel if width > 1 else depth * size
    row = row if height > 1 else width * pixel
    packed = value == size and pixel in (depth * size, 4 * size)
    if array.dtype != dtype or not array.flags.aligned or not packed or abs(row) < width * pixel:
        return None
    layout = _abi.parity_layout(width, height, pixel // size, row < 0, abs(row))
    return View(array, array.ctypes.data + min(row, 0) * (height - 1), layout)


def _copied(array: NDArray[Any], dtype: type) -> View:
    # What overflows becomes Inf, which the push then refuses by its place.
    with np.errstate(over="ignore"):
        copy: NDArray[Any] = np.array(array[..., :3], dtype, order="C")
    return View(
        copy, copy.ctypes.data, _abi.parity_layout(copy.shape[1], copy.shape[0], 3), array.itemsize == 2
    )


def batch_view(pixels: ArrayLike) -> View:
    array = _picture(pixels)
    return _in_place(array, np.float32) or _copied(array, np.float32)


def sum_views(total: ArrayLike, total_sq: ArrayLike) -> tuple[View, View]:
    """Both in one layout and one precision, the wider of the two."""
    arrays = _picture(total), _picture(total_sq)
    if arrays[0].shape[:2] != arrays[1].shape[:2]:
        raise MismatchError(f"the sums have the shape {arrays[0].shape}, but their squares {arrays[1].shape}")
    dtype = np.float64 if max(array.itemsize for array in arrays) > 4 else np.float32
    first, second = (_in_place(array, dtype) for array in arrays)
    if first and second and bytes(first.layout) == bytes(second.layout):
        return first, second
    return _copied(arrays[0], dtype), _copied(arrays[1], dtype)


def label(
    push: _abi.parity_batch | _abi.parity_sums,
    job: str,
    pair_index: int | None,
    chromaticities: Sequence[float] | None,
    lossy: bool,
    half: bool,
) -> None:
    """Fills the members that every kind of push has."""
    push.size, push.job, push.lossy = ctypes.sizeof(push), text(job), bool(lossy)
    push.half = bool(half)
    push.pair_index = -1 if pair_index is None else unsigned("pair_index", pair_index)
    if chromaticities is not None:
        values = np.ravel(chromaticities)
        if values.size != 8:
            raise InvalidError("chromaticities are 8 numbers: x and y of red, green, blue and white")
        push.chromaticities = (ctypes.c_float * 8)(*values)
