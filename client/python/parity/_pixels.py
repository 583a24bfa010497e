"""Describes numpy arrays to libparity where they lie, and copies only those that it cannot read."""

import ctypes
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._library import text, unsigned
from .errors import InvalidError, MismatchError

Frame = ArrayLike | Mapping[str, ArrayLike]
ChannelNames = Mapping[str, Iterable[str]]

PLAIN = "RGB"
_LONE_NAMES = {1: "Y", 3: PLAIN, 4: PLAIN}
_OTHER_LONE_NAME = "values"


class View(NamedTuple):
    array: NDArray[Any]  # keeps the memory alive
    pixel_stride: int
    row_stride: int


class Pixels(NamedTuple):
    """A frame, or sums and their squares, for one of two calls: with layers, or else plain."""

    layout: _abi.parity_layout
    layers: "ctypes.Array[_abi.parity_layer] | None"
    addresses: list[int]  # of the plain parts' first rows in memory
    wide: bool  # float64
    half: bool  # one of the caller's arrays was float16
    views: list[list[View]]

    def starts_at(self, array: NDArray[Any]) -> bool:
        """Whether its one layer's first row in memory is that array's."""
        start = self.layers[0].pixels if self.layers else self.addresses[0]
        return len(self.views) == 1 and bool(start == array.ctypes.data)


def _layer(name: str | None, pixels: ArrayLike) -> NDArray[Any]:
    what = "a picture" if name is None else f"layer {name!r}"
    array = np.asarray(pixels)
    if array.ndim not in (2, 3) or array.size == 0:
        raise InvalidError(
            f"{what} has the shape (height, width) or (height, width, channels), not {array.shape}"
        )
    if array.dtype.kind != "f":
        raise InvalidError(
            f"{what} holds linear floats, not {array.dtype}; push radiance, before any tone mapping"
        )
    return array if array.ndim == 3 else array[..., None]


def _layers(frame: Frame, last_rows: int | None) -> dict[str, NDArray[Any]]:
    if isinstance(frame, Mapping):
        if not frame:
            raise InvalidError("there are no layers")
        return {name: _layer(name, pixels) for name, pixels in frame.items()}
    array = _layer(None, frame)
    if len(array) in _LONE_NAMES and len(array) != last_rows and array.shape[2] > 4:
        raise InvalidError(
            f"a picture has the shape (height, width, channels), but {array.shape} looks channels first; "
            "push np.moveaxis(frame, 0, -1), or put it in a dict if it is meant as it is"
        )
    name = _LONE_NAMES.get(array.shape[2], _OTHER_LONE_NAME)
    return {name: array[..., :3] if array.shape[2] == 4 else array}


def _in_place(array: NDArray[Any], dtype: type) -> View | None:
    height, width, depth = array.shape
    row, pixel, value = array.strides
    size = array.itemsize
    # numpy leaves the stride of an axis of length 1 arbitrary.
    pixel = pixel if width > 1 else depth * size
    row = row if height > 1 else width * pixel
    in_order = (value == size or depth == 1) and pixel >= depth * size and abs(row) >= width * pixel
    return View(array, pixel, row) if array.dtype == dtype and array.flags.aligned and in_order else None


def _copied(array: NDArray[Any], dtype: type) -> View:
    # What overflows becomes Inf, which the push then refuses by its place.
    with np.errstate(over="ignore"):
        copy: NDArray[Any] = np.array(array, dtype, order="C")
    pixel = copy.shape[2] * copy.itemsize
    return View(copy, pixel, copy.shape[1] * pixel)


def _views(arrays: list[NDArray[Any]], dtype: type) -> list[View]:
    """One layer's parts, all with the same strides."""
    views = [view for array in arrays if (view := _in_place(array, dtype))]
    if len(views) == len(arrays) and views[0][1:] == views[-1][1:]:
        return views
    return [_copied(array, dtype) for array in arrays]


def _check_shapes(parts: list[dict[str, NDArray[Any]]]) -> None:
    sums, squares = parts[0], parts[-1]
    if sums.keys() != squares.keys():
        raise MismatchError(f"the sums have the layers {list(sums)}, but their squares {list(squares)}")
    first = next(iter(sums))
    for name, array in sums.items():
        if array.shape != squares[name].shape:
            raise MismatchError(
                f"the sums of {name!r} have the shape {array.shape}, but their squares {squares[name].shape}"
            )
        if array.shape[:2] != sums[first].shape[:2]:
            raise MismatchError(
                f"the sizes differ: layer {first!r} is {sums[first].shape}, but {name!r} is {array.shape}"
            )


def named_layers(
    widths: Mapping[str, int], channel_names: ChannelNames | None
) -> "ctypes.Array[_abi.parity_layer]":
    """Layers that have no pixels yet."""
    channel_names = channel_names or {}
    if unknown := [name for name in channel_names if name not in widths]:
        raise InvalidError(f"channel_names has {unknown[0]!r}, but the layers are {list(widths)}")
    layers = (_abi.parity_layer * len(widths))()
    for layer, (name, width) in zip(layers, widths.items(), strict=True):
        if not isinstance(name, str):
            raise InvalidError(f"a layer's name is text, not {name!r}")
        layer.size, layer.name, layer.channels = ctypes.sizeof(layer), text(name), unsigned("channels", width)
        if name in channel_names:
            names = [text(each) for each in channel_names[name]]
            if len(names) != width:
                raise InvalidError(f"layer {name!r} has {width} channels, but {len(names)} channel names")
            layer.channel_names = (ctypes.c_char_p * width)(*names)
    return layers


def _plain(views: list[View], wide: bool, half: bool) -> Pixels | None:
    """None unless a parity_layout can describe them."""
    array, pixel, row = views[0]
    height, width, depth = array.shape
    if depth not in (3, 4) or pixel > 4 * array.itemsize:
        return None
    layout = _abi.parity_layout(width, height, pixel // array.itemsize, row < 0, abs(row))
    addresses = [view.array.ctypes.data + min(row, 0) * (height - 1) for view in views]
    return Pixels(layout, None, addresses, wide, half, [views])


def describe(
    frames: Sequence[Frame], channel_names: ChannelNames | None, last_rows: int | None = None
) -> Pixels:
    """One frame, in float32; or sums and their squares, in the widest precision that they have.

    last_rows: for a tile, the rows from its top to the picture's end, which may well be few.
    """
    # The usual push is spared the work that layers take.
    first = frames[0]
    usual = len(frames) == 1 and not channel_names
    view = _in_place(_layer(None, first), np.float32) if usual and isinstance(first, np.ndarray) else None
    if view and (plain := _plain([view], False, False)):
        return plain
    parts = [_layers(frame, last_rows) for frame in frames]
    _check_shapes(parts)
    sizes = {array.itemsize for part in parts for array in part.values()}
    wide = len(parts) > 1 and max(sizes) > 4
    views = [_views([part[name] for part in parts], np.float64 if wide else np.float32) for name in parts[0]]
    height, width, depth = views[0][0].array.shape
    fits = list(parts[0]) == [PLAIN] and depth == 3 and not channel_names
    if fits and (plain := _plain(views[0], wide, 2 in sizes)):
        return plain
    layers = named_layers({name: each.shape[2] for name, each in parts[0].items()}, channel_names)
    for layer, (values, *squares) in zip(layers, views, strict=True):
        layer.pixels = values.array.ctypes.data
        layer.squares = squares[0].array.ctypes.data if squares else None
        layer.pixel_stride, layer.row_stride = values.pixel_stride, values.row_stride
    return Pixels(_abi.parity_layout(width, height), layers, [], wide, 2 in sizes, views)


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
