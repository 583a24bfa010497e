"""A reader written from docs/state-files.md, and ways to spoil a state file."""

import ctypes
import math
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np

COMMITTED = Path(__file__).parents[1] / "data/state"
HEADER = [
    *[(name, "<u4") for name in ("width", "height", "kind", "sealed", "S", "F", "M", "A", "G", "has_colour")],
    ("chromaticities", "<f4", 8),
    *[(name, "<u8") for name in ("pushes", "samples", "least")],
    ("reciprocals", "<f8"),
    *[(name, "<u8") for name in ("nonfinite", "torn", "repeated", "lossy", "cancelled")],
    ("first_nonfinite", "S128"),
    *[(name, "<u4") for name in ("half", "wants_archive", "R", "longest_trail", "echoed")],
    ("unused", "<u4", 3),
]
SOURCE = [("name", "S64"), ("seq", "<u8"), ("pushes", "<u8"), ("samples", "<u8")]
MILESTONE = [
    *[("time", "<f8"), ("pushes", "<u8"), ("samples", "<u8"), ("noise", "<f8")],
    *[("mean", "<f8", 3), ("variance", "<f8", 3)],
]
ARRIVAL = [("time", "<f8"), ("samples", "<u8")]

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
_xxh3.argtypes, _xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64


def with_checksum(data):
    return data + struct.pack("<Q", _xxh3(data, len(data)))


def level_shapes(width, height):
    """(side, rows, columns), finest first."""
    side = 4
    while side == 4 or side < max(width, height):
        side *= 2
        yield side, math.ceil(height / side), math.ceil(width / side)


def read(path):
    data = Path(path).read_bytes()
    assert data == with_checksum(data[:-8])
    offset = 24

    def take(dtype, *shape):
        nonlocal offset
        values = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
        offset += values.nbytes
        return values

    header = take(HEADER)
    state = SimpleNamespace(**{name: header[name].tolist() for name in header.dtype.names})
    assert data[:24] == with_checksum(b"PARITY\r\n" + struct.pack("<II", 1, state.R > 0))
    state.sources, state.fingerprints = take(SOURCE, state.S), take("<u8", state.F)
    state.milestones, state.arrivals = take(MILESTONE, state.M), take(ARRIVAL, state.A)
    levels = [shape[1:] for shape in level_shapes(state.width, state.height)]
    state.cell_moments = [[take("<f8", *shape, 3) for shape in levels] for _ in ("mean", "M2", "M3")]
    state.mean, state.m2 = take("<f8", state.height, 2, state.width, 3).swapaxes(0, 1)
    bitmap = take("u1", 16384 if state.G else 0)
    state.pair_indices = np.flatnonzero(np.unpackbits(bitmap, bitorder="little")).tolist()
    state.pair_groups = [(*take("<u8", 3).tolist(), take("<f8", *levels[0], 3)) for _ in range(state.G)]
    state.archive = take("<u8", state.R)
    assert offset == len(data) - 8
    return state


def with_version(data, version):
    return with_checksum(with_checksum(data[:8] + struct.pack("<Q", version)) + data[24:-8])


def without_trail(data):
    """As release 0.1.0 would have written it."""
    return with_checksum(data[:308] + bytes(8) + data[316:-8])


def flip(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "extended": lambda data: data + b"\n",
    "text mode": lambda data: data.replace(b"\r\n", b"\n"),
    "version bit": lambda data: flip(data, 9),
    "header bit": lambda data: flip(data, 36),
    "pixel bit": lambda data: flip(data, len(data) - 80),
    "nan": lambda data: with_checksum(data[:-16] + struct.pack("<d", math.nan)),
}
