"""Build pushes from tiles or from single samples. Client.tiles and Client.film make them."""

import ctypes
from collections.abc import Iterable

from numpy.typing import ArrayLike

from ._handle import Handle
from ._library import library, unsigned
from ._pixels import batch_view


class Tiles(Handle):
    """Assembles batches from tiles that any threads finish in any order.

    Closing it raises InvalidError if that throws an unfinished batch away.
    """

    def put(self, number: int, x: int, y: int, tile: ArrayLike) -> None:
        """Copies in the tile whose top left is (x, y) of batch `number`, counted from 0.

        Each batch is pushed, in order, when its last pixel arrives. If that fails, repeating this put
        pushes it again, and it still counts once.
        """
        view = batch_view(tile)
        place = unsigned("number", number, 64), unsigned("x", x), unsigned("y", y)
        library().parity_tiles_put(self._handle, *place, view.layout, view.address)

    def _free(self, pointer: int) -> None:
        library().parity_tiles_destroy(pointer)


class Film(Handle):
    """Sums single samples, and their squares, in double."""

    def add(self, x: int, y: int, rgb: Iterable[float]) -> None:
        """Threads may add at once to different pixels, but not during push()."""
        red, green, blue = rgb
        sample = (ctypes.c_float * 3)(red, green, blue)
        library().parity_film_add(self._handle, unsigned("x", x), unsigned("y", y), sample)

    def push(self) -> None:
        """Pushes what was added since the last push. Each pixel must have had equally many samples."""
        library().parity_film_push(self._handle)

    def _free(self, pointer: int) -> None:
        library().parity_film_destroy(pointer)
