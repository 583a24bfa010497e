"""A reader written from docs/state-files.md, and ways to spoil a state file."""

import ctypes
import io
import math
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np

COMMITTED = Path(__file__).parents[1] / "data/state"
ENTRY = [("name", "S15"), ("optional", "u1"), ("bytes", "<u8")]
RECORDS = {
    "shape": [("width", "<u4"), ("height", "<u4"), ("kind", "<u4")],
    "seal": [("sealed", "<u4")],
    "colour": [("has_colour", "<u4"), ("chromaticities", "<f4", 8)],
    "colour id": [("colour_id", "S128")],
    "totals": [("pushes", "<u8"), ("samples", "<u8"), ("least", "<u8"), ("reciprocals", "<f8")],
    "root totals": [
        ("root_pushes", "<u8"),
        ("root_samples", "<u8"),
        ("root_least", "<u8"),
        ("root_reciprocals", "<f8"),
    ],
    "effort": [("counted", "<u8"), ("timed", "<u8"), ("seconds", "<f8"), ("jitter", "<f8")],
    "incidents": [(name, "<u8") for name in ("nonfinite", "torn", "repeated", "lossy", "cancelled")],
    "nonfinite": [("first_nonfinite", "S160")],
    "rounding": [("half", "<u8"), ("coarse", "<u8")],
    "noise": [("origin", "<u4"), ("has_spread", "<u4"), ("dof", "<f8"), ("looks", "<f8")],
    "trail": [("longest_trail", "<u4"), ("echoed", "<u4")],
    "archiving": [("wants_archive", "<u4")],
}
LAYER = [("name", "S64"), ("channels", "<u4")]
SOURCE = [("name", "S64"), ("seq", "<u8"), ("pushes", "<u8"), ("samples", "<u8")]
MILESTONE = [
    *[("time", "<f8"), ("pushes", "<u8"), ("samples", "<u8"), ("noise", "<f8")],
    *[("mean", "<f8", 3), ("variance", "<f8", 3)],
]
ARRIVAL = [("time", "<f8"), ("samples", "<u8")]
LISTS = {
    "sources": SOURCE,
    "fingerprints": "<u8",
    "milestones": MILESTONE,
    "arrivals": ARRIVAL,
    "archive": "<u8",
}
COMPACT_POINT = [("step", "<f4"), ("offsets", "i1", 16)]
CELL_SECTIONS = ("cell means", "cell m2", "cell m3")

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


def lattice_shape(width, height):
    """(stride, rows, columns)"""
    for stride in (1, 2, 4, 8):
        rows, columns = math.ceil(height / stride), math.ceil(width / stride)
        if rows * columns <= 2**19 or stride == 8:
            return stride, rows, columns


def lattice_pixels(width, height):
    """The row and the column of each point's pixel."""
    stride, *shape = lattice_shape(width, height)
    row, column = np.indices(shape, np.uint32)
    mixed = (column ^ row << 16) * np.uint32(0x9E3779B1)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B)
    return (
        np.minimum(row * stride + (mixed >> 26) % stride, height - 1),
        np.minimum(column * stride + (mixed >> 29) % stride, width - 1),
    )


def preamble(version):
    return with_checksum(b"PARITY\r\n" + struct.pack("<Q", version))


def format_1_sections(data):
    width, height, _, _, *counts, groups = struct.unpack_from("<9I", data, 24)
    cells = [rows * columns for _, rows, columns in level_shapes(width, height)]
    sizes = {
        "shape": 12,
        "seal": 4,
        "counts": 20,
        "colour": 36,
        "totals": 32,
        "incidents": 40,
        "nonfinite": 160,
    }
    sizes |= {
        name: count * np.dtype(LISTS[name]).itemsize for name, count in zip(LISTS, counts, strict=False)
    }
    sizes |= dict.fromkeys(CELL_SECTIONS, 24 * sum(cells)) | {"pixels": 48 * width * height}
    sizes |= {"pair indices": 16384 if groups else 0, "pair groups": groups * (24 + 24 * cells[0])}
    return 24, [(name, False, size) for name, size in sizes.items()]


def format_2_sections(data):
    (count,) = struct.unpack_from("<Q", data, 24)
    end = 32 + 24 * count
    assert data[: end + 8] == with_checksum(data[:end])
    entries = np.frombuffer(data, ENTRY, count, 32).tolist()
    return end + 8, [(name.decode(), bool(optional), size) for name, optional, size in entries]


def sections_of(data):
    """[(name, optional, bytes)], in the file's order."""
    assert data == with_checksum(data[:-8])
    start, entries = {preamble(1): format_1_sections, preamble(2): format_2_sections}[data[:24]](data)
    rest = io.BytesIO(data[start:])
    found = [(name, optional, rest.read(size)) for name, optional, size in entries]
    assert len(rest.read()) == 8
    return found


def from_sections(sections):
    """A file of format 2."""
    entries = np.array([(name.encode(), optional, len(data)) for name, optional, data in sections], ENTRY)
    start = with_checksum(preamble(2) + struct.pack("<Q", len(entries)) + entries.tobytes())
    return with_checksum(start + b"".join(data for _, _, data in sections))


def with_section(data, name, content):
    """With that section's bytes replaced, or without it for None."""
    changed = [
        (other, optional, content if other == name else old) for other, optional, old in sections_of(data)
    ]
    return from_sections([section for section in changed if section[2] is not None])


def widened(leading):
    """The doubles whose leading bytes are along the last axis."""
    zeros = np.zeros((*leading.shape[:-1], 8 - leading.shape[-1]), "u1")
    return np.ascontiguousarray(np.concatenate([zeros, leading], axis=-1)).view("<f8")[..., 0]


def compact_pixels(rows, channels):
    """A plane's means and M2."""
    parts = np.split(rows, [rows.shape[1] // 8 * 5], axis=1)
    return [
        widened(part.reshape(len(rows), -1, channels, size)) for part, size in zip(parts, (5, 3), strict=True)
    ]


def grey(plane):
    return plane[..., np.minimum(range(3), plane.shape[-1] - 1)] @ [0.3125, 0.5, 0.1875]


def read(path):
    """Pictures have the channels of all the layers, side by side."""
    data = Path(path).read_bytes()
    sections = {name: io.BytesIO(content) for name, _, content in sections_of(data)}

    def rest(name, dtype):
        return np.frombuffer(sections[name].read() if name in sections else b"", dtype)

    def take(name, dtype, *shape):
        return np.frombuffer(sections[name].read(np.dtype(dtype).itemsize * math.prod(shape)), dtype).reshape(
            shape
        )

    def planes(name, *shape, size=8):
        return np.concatenate([widened(take(name, "u1", *shape, width, size)) for width in widths], axis=-1)

    def by_level(cells):
        parts = np.split(cells, np.cumsum([math.prod(shape) for shape in levels])[:-1])
        return [part.reshape(*shape, -1) for part, shape in zip(parts, levels, strict=True)]

    state = SimpleNamespace(version=data[8], **{name: rest(name, dtype) for name, dtype in LISTS.items()})
    for name, dtype in RECORDS.items():
        record = take(name, dtype) if name in sections else np.zeros((), dtype)
        vars(state).update({key: record[key].tolist() for key in record.dtype.names})
    state.layers = {name.decode(): count for name, count in rest("layers", LAYER).tolist()} or {"RGB": 3}
    state.channel_names = [name.decode() for name in rest("channels", "S32")]
    widths = [min(3, count - first) for count in state.layers.values() for first in range(0, count, 3)]
    levels = [shape[1:] for shape in level_shapes(state.width, state.height)]
    cells, lattice = sum(map(math.prod, levels)), (len(widths), *lattice_shape(state.width, state.height)[1:])
    state.folds = {}  # number: samples, and each plane's picture
    if "compact pixels" in sections:
        moments = [by_level(planes("compact cells", cells, size=size)) for size in (8, 3, 3, 5, 3, 3)]
        rows = [take("compact pixels", "u1", state.height, state.width * width * 8) for width in widths]
        means, m2s = zip(*map(compact_pixels, rows, widths), strict=True)
        state.mean, state.m2 = np.dstack(means), np.dstack(m2s)
        if "compact folds" in sections:
            samples, points = take("compact folds", "<u8", 16), take("compact folds", COMPACT_POINT, *lattice)
            greys = np.array([grey(mean[lattice_pixels(state.width, state.height)]) for mean in means])
            for number in np.flatnonzero(samples):
                state.folds[number] = samples[number], greys + points["step"] * points["offsets"][..., number]
    else:
        names = [*CELL_SECTIONS, *["roots"] * 3 * ("roots" in sections)]
        moments = [by_level(planes(name, cells)) for name in names]
        state.mean, state.m2 = planes("pixels", state.height, 2, state.width).swapaxes(0, 1)
    state.cell_moments, state.root_moments = moments[:3], moments[3:]
    while "folds" in sections and (record := sections["folds"].read(16)):
        number, samples = struct.unpack("<2Q", record)
        state.folds[number] = samples, take("folds", "<f4", *lattice)
    state.scatter_steps, state.scatter = 0, None  # for each level, a picture with a channel for each plane
    for name, size in (("scatter", 8), ("short scatter", 3)):
        if name in sections:
            state.scatter_steps = int(take(name, "<u8"))
            state.scatter = by_level(widened(take(name, "u1", len(widths), cells, size)).T)
    state.pair_indices = np.flatnonzero(np.unpackbits(rest("pair indices", "u1"), bitorder="little")).tolist()
    state.pair_groups = []
    while "pair groups" in sections and (record := sections["pair groups"].read(24)):
        state.pair_groups.append((*struct.unpack("<3Q", record), planes("pair groups", *levels[0])))
    assert not [name for name, section in sections.items() if name != "counts" and section.read()]
    return state


def with_version(data, version):
    return with_checksum(preamble(version) + data[24:-8])


def without_trail(data):
    """As release 0.1.0 would have remembered it."""
    return with_section(data, "trail", None)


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
