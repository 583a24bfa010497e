"""The map of a sampler: what the pdf expects, what was drawn, and where they differ."""

import struct
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .chi_square import Blocks, Counts
from .domains import Floats, spell_range

Pixels = NDArray[np.uint8]

_SIDE, _LEFT, _TOP, _GAP, _BOTTOM = 320, 112, 36, 24, 96
_PAPER, _INK = (24, 24, 28), (225, 225, 230)
_DENSITY_COLOURS = [(34, 35, 40), (40, 90, 120), (70, 170, 150), (250, 245, 190)]
_Z_COLOURS = [(150, 210, 255), (50, 120, 200), (34, 35, 40), (180, 95, 25), (255, 200, 105)]
_Z_RANGE = 9
_HIDDEN_SHARE = 0.01  # of the mass, at each end of an axis, may lie outside the picture

# Each sign, then its five rows of three dots as octal digits.
_FONT = """
075557 126227 271747 371317 455711 574717 674757 771122 875757 975717 .00002 -00700 +02720 A25755 B65656
C34443 D65556 E74647 F74644 H55755 I72227 O25552 P65644 R65655 S34216 T72222 V55552 X55255 Y55222 Z71247
"""
_GLYPHS = {word[0]: word[1:] for word in _FONT.split()}
_DOT = 3


@dataclass
class Chart:
    axes: tuple[str, ...]
    edges: list[Floats]  # of the cells, as the user's values
    measures: Floats
    counts: Counts
    blocks: Blocks
    failed: bool

    def __call__(self, _: object) -> bytes:
        canvas = np.full((_TOP + _SIDE + _BOTTOM, _LEFT + 3 * (_SIDE + _GAP), 3), _PAPER, np.uint8)
        views = [self._view(axis) for axis in range(len(self.edges))]
        expected, observed = (
            _spread(self._density(table, views)) for table in (self.counts.expected, self.counts.observed)
        )
        # One scale for both, which no singularity may set.
        top = max(
            np.quantile(each[each > 0], 0.99) if each.any() else 1e-300 for each in (expected, observed)
        )
        panels = {
            "EXPECTED": self._shade(expected / top),
            "OBSERVED": self._shade(observed / top),
            "Z": self._z_panel(views),
        }
        for index, (title, panel) in enumerate(panels.items()):
            left = _LEFT + index * (_SIDE + _GAP)
            canvas[_TOP : _TOP + _SIDE, left : left + _SIDE] = panel
            _write(canvas, left, 12, title)
            self._label_across(canvas, left, views[0])
        if len(views) > 1:
            low, high = spell_range(*views[1][[0, -1]])
            for y, text in ((0, high), (_SIDE // 2 - 8, self.axes[1]), (_SIDE - 15, low)):
                _write(canvas, _LEFT - 4, _TOP + y, text, anchor=1)
        _draw_z_legend(canvas, _LEFT + 2 * (_SIDE + _GAP), _TOP + _SIDE + 40)
        return _encode_png(canvas)

    def _view(self, axis: int) -> Floats:
        """The borders of the pixels along an axis. They span most of the mass, and some of any fault."""
        edges = self.edges[axis]
        tables = [
            table.sum(1 - axis) for table in (self.counts.expected, self.counts.observed) if table.any()
        ]
        shares = [_HIDDEN_SHARE, 1 - _HIDDEN_SHARE]
        ends = [np.interp(shares, np.cumsum([0, *mass]) / mass.sum(), edges) for mass in tables] or [edges]
        low, high = np.min(ends), np.max(ends)
        if self.failed:
            start, end = self.blocks.worst_range(axis, edges)
            low, high = min(low, end), max(high, start)
        margin = (high - low) / 8
        return np.asarray(np.linspace(max(low - margin, edges[0]), min(high + margin, edges[-1]), _SIDE + 1))

    def _density(self, table: Floats, views: list[Floats]) -> Floats:
        """Of each pixel. It pools the cells that it covers, since thin ones are noisy alone."""
        both = np.stack([table, self.measures])
        for axis, (edges, view) in enumerate(zip(self.edges, views, strict=True)):
            overlap = np.minimum(view[1:, None], edges[1:]) - np.maximum(view[:-1, None], edges[:-1])
            shares = overlap.clip(0) / np.diff(edges).clip(1e-300)
            both = shares @ both if axis == 0 else both @ shares.T
        return np.asarray(both[0] / np.maximum(both[1], 1e-300))

    def _shade(self, density: Floats) -> Pixels:
        if len(self.edges) == 1:
            heights = np.linspace(1.1, 0, _SIDE, endpoint=False)[:, None]
            return _colour(np.where(heights < density, 0.67, 0), _DENSITY_COLOURS)
        return _colour(np.sqrt(density), _DENSITY_COLOURS)

    def _z_panel(self, views: list[Floats]) -> Pixels:
        blocks = [np.zeros(1, np.intp)] * 2
        for axis, view in enumerate(views):
            borders = self.blocks.borders(axis, self.edges[axis])
            blocks[axis] = np.searchsorted(borders[1:-1], (view[:-1] + view[1:]) / 2, "right")
        panel = _colour(_spread(self.blocks.z[np.ix_(*blocks)]) / (2 * _Z_RANGE) + 0.5, _Z_COLOURS)
        if self.failed:
            worst = np.pad(
                _spread(np.outer(*(b == w for b, w in zip(blocks, self.blocks.worst, strict=True)))), 1
            )
            inner = worst[:-2, 1:-1] & worst[2:, 1:-1] & worst[1:-1, :-2] & worst[1:-1, 2:]
            panel[worst[1:-1, 1:-1] & ~inner] = 255
        return panel

    def _label_across(self, canvas: Pixels, left: int, view: Floats) -> None:
        low, high = spell_range(view[0], view[-1])
        for anchor, text in ((0, low), (0.5, self.axes[0]), (1, high)):
            _write(canvas, left + int(anchor * _SIDE), _TOP + _SIDE + 8, text, anchor)


def _spread(table: NDArray[Any]) -> NDArray[Any]:
    """As a panel: the first axis across, and any second upwards."""
    return np.broadcast_to(table.T[::-1], (_SIDE, _SIDE))


def _colour(shares: Floats, stops: list[tuple[int, int, int]]) -> Pixels:
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(shares, places, channel) for channel in np.transpose(stops)], -1).astype(
        np.uint8
    )


def _draw_z_legend(canvas: Pixels, left: int, top: int) -> None:
    canvas[top : top + 12, left : left + _SIDE] = _colour(np.linspace(0, 1, _SIDE), _Z_COLOURS)
    for anchor, text in ((0, f"-{_Z_RANGE} DEFICIT"), (1, f"EXCESS +{_Z_RANGE}")):
        _write(canvas, left + anchor * _SIDE, top + 20, text, anchor)


def _write(canvas: Pixels, x: int, y: int, text: str, anchor: float = 0) -> None:
    """`anchor` is the share of the text that lies left of x."""
    rows = np.array([[int(row) for row in _GLYPHS.get(letter, "00000")] for letter in text.upper()])
    dots = (rows.T[..., None] & [4, 2, 1, 0]).reshape(5, -1).repeat(_DOT, 0).repeat(_DOT, 1) > 0
    x = max(x - int(anchor * dots.shape[1]), 0)
    canvas[y : y + dots.shape[0], x : x + dots.shape[1]][dots] = _INK


def _encode_png(pixels: Pixels) -> bytes:
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with its filter: none
    header = struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
