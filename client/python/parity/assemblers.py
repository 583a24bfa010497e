"""Build pushes from tiles or from single samples. Client.tiles and Client.film make them."""

import ctypes
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ._handle import Handle
from ._library import library, pass_on_warning, unsigned
from ._pixels import PLAIN, ChannelNames, Frame, describe
from .errors import MismatchError


class Tiles(Handle):
    """Assembles batches from tiles that any threads finish in any order.

    Closing it raises InvalidError if that throws an unfinished batch away.
    """

    def __init__(
        self, pointer: int | None, owner: Handle, height: int, channel_names: ChannelNames | None = None
    ) -> None:
        super().__init__(pointer, owner)
        self._height, self._channel_names = height, channel_names

    def put(self, number: int, x: int, y: int, tile: Frame, *, seconds: float | None = None) -> None:
        """Copies in the tile whose top left is (x, y) of batch `number`, counted from 0.

        Each batch is pushed, in order, when its last pixel arrives. If that fails, repeating this put
        pushes it again, and it still counts once. Every tile must have the layers of the first.
        `seconds` is the CPU time of the tile's new samples; a batch has one only if all its tiles do.
        """
        pixels = describe([tile], self._channel_names, self._height - y)
        place = unsigned("number", number, 64), unsigned("x", x), unsigned("y", y)
        head = self._handle, *place, pixels.layout
        if pixels.layers and seconds:
            library().parity_tiles_put_layers_timed(*head, pixels.layers, len(pixels.layers), seconds)
        elif pixels.layers:
            library().parity_tiles_put_layers(*head, pixels.layers, len(pixels.layers))
        elif seconds:
            library().parity_tiles_put_timed(*head, *pixels.addresses, seconds)
        else:
            library().parity_tiles_put(*head, *pixels.addresses)
        pass_on_warning()

    def _free(self, pointer: int) -> None:
        library().parity_tiles_destroy(pointer)


class Film(Handle):
    """Sums single samples, and their squares, in double."""

    def __init__(self, pointer: int | None, owner: Handle, layers: Mapping[str, int] | None = None) -> None:
        super().__init__(pointer, owner)
        self._layers = dict(layers or {})

    def add(self, x: int, y: int, rgb: Iterable[float] | Mapping[str, ArrayLike]) -> None:
        """Adds one sample: three numbers, or on a film with layers, a dict or all their channels in turn.

        Threads may add at once to different pixels, but not during push().
        """
        place = unsigned("x", x), unsigned("y", y)
        values = self._in_order(rgb) if isinstance(rgb, Mapping) else list(rgb)
        if self._layers:
            sample = (ctypes.c_float * len(values))(*values)
            library().parity_film_add_layers(self._handle, *place, sample, len(sample))
        else:
            red, green, blue = values
            library().parity_film_add(self._handle, *place, (ctypes.c_float * 3)(red, green, blue))

    def _in_order(self, sample: Mapping[str, ArrayLike]) -> list[float]:
        widths, wanted = (
            {name: np.size(values) for name, values in sample.items()},
            self._layers or {PLAIN: 3},
        )
        if widths != wanted:
            raise MismatchError(f"the film has the layers and widths {wanted}, but the sample has {widths}")
        return [value for name in wanted for value in np.ravel(sample[name])]

    def add_seconds(self, seconds: float) -> None:
        """Adds CPU time that the film's samples took. It goes with those samples."""
        library().parity_film_add_seconds(self._handle, seconds)

    def push(self) -> None:
        """Pushes what was added since the last push. Counts may be unequal, but each pixel needs one."""
        library().parity_film_push(self._handle)

    def _free(self, pointer: int) -> None:
        library().parity_film_destroy(pointer)
