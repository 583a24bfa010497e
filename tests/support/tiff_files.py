"""Writes TIFFs without libtiff, so that tests can make any layout and any fault."""

import itertools
import struct
import zlib

import numpy as np

WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC = 256, 257, 258, 259, 262
STRIP_OFFSETS, ORIENTATION, SAMPLES, ROWS_PER_STRIP, STRIP_BYTES, PLANAR = 273, 274, 277, 278, 279, 284
PALETTE, TILE_WIDTH, TILE_HEIGHT, TILE_OFFSETS, TILE_BYTES = 320, 322, 323, 324, 325
EXTRA_SAMPLES, SAMPLE_FORMAT = 338, 339
FRAME_WIDTH, FRAME_HEIGHT = 33300, 33301
WHITE_IS_ZERO, GREY, RGB, INDEXED = range(4)
UNSPECIFIED, ASSOCIATED, UNASSOCIATED = range(3)
STRIP_ROWS = 5


def _chunks(plane, tile):
    if not tile:
        return [plane[top : top + STRIP_ROWS] for top in range(0, len(plane), STRIP_ROWS)]
    padded = np.pad(plane, [(0, tile), (0, tile), (0, 0)])
    corners = itertools.product(range(0, plane.shape[0], tile), range(0, plane.shape[1], tile))
    return [padded[top : top + tile, left : left + tile] for top, left in corners]


def _stored(chunk, order, bits):
    if not bits:
        return chunk.astype(chunk.dtype.newbyteorder(order)).tobytes()
    digits = (chunk[..., None] >> np.arange(bits)[::-1]) & 1
    return np.packbits(digits.reshape(len(chunk), -1), axis=1).tobytes()


def tiff_bytes(pixels, tags=None, order="<", tile=0, planes=False, bits=0, deflate=False):
    """`bits` packs integers into that many. `tags` replace those that the pixels call for."""
    pixels = np.atleast_3d(pixels)
    height, width, samples = pixels.shape
    parts = np.dsplit(pixels, samples) if planes else [pixels]
    chunks = [_stored(chunk, order, bits) for part in parts for chunk in _chunks(part, tile)]
    chunks = [zlib.compress(chunk) if deflate else chunk for chunk in chunks]
    sizes = [len(chunk) for chunk in chunks]
    offsets = list(itertools.accumulate(sizes[:-1], initial=8))
    own = {
        WIDTH: width,
        HEIGHT: height,
        BITS: [bits or 8 * pixels.itemsize] * samples,
        COMPRESSION: 8 if deflate else 1,
        PHOTOMETRIC: RGB if samples >= 3 else GREY,
        SAMPLES: samples,
        PLANAR: 1 + planes,
        SAMPLE_FORMAT: [" uif".index(pixels.dtype.kind)] * samples,
    }
    if tile:
        own |= {TILE_WIDTH: tile, TILE_HEIGHT: tile, TILE_OFFSETS: offsets, TILE_BYTES: sizes}
    else:
        own |= {ROWS_PER_STRIP: STRIP_ROWS, STRIP_OFFSETS: offsets, STRIP_BYTES: sizes}
    body = b"".join(chunks) + bytes(sum(sizes) % 2)
    tags = own | (tags or {})
    directory, overflow = struct.pack(order + "H", len(tags)), b""
    overflow_at = 8 + len(body) + 2 + 12 * len(tags) + 4
    for tag, given in sorted(tags.items()):
        values = np.ravel(given)
        kind, dtype = (3, "u2") if values.max() < 1 << 16 else (4, "u4")
        data = values.astype(order + dtype).tobytes()
        if len(data) > 4:
            data, overflow = struct.pack(order + "I", overflow_at + len(overflow)), overflow + data
        directory += struct.pack(order + "HHI4s", tag, kind, len(values), data)
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    return header + body + directory + bytes(4) + overflow


def write_tiff(path, pixels, tags=None, **layout):
    path.write_bytes(tiff_bytes(pixels, tags, **layout))
    return path
