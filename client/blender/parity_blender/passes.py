"""A render's passes as layers, named as `parityctl push --all-layers` names those of Cycles' files.

Blender's Python cannot read a multilayer EXR, so this reads the one form that settings.py has it write.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import parity

MAGIC_BYTES = 8
MULTIPART = 0x10  # in the magic's sixth byte
FLOAT = 2
CHANNEL_ORDER = "RGBUVXYZW"
# Identifiers and statistics: their average over batches means nothing.
NO_MEANS = (
    *("Crypto", "IndexOB", "IndexMA", "Object Index", "Material Index"),
    *("Debug ", "Render Time", "Volume Majorant"),
)
# Blender 5 spelt out the names of passes, word by word.
SHORT_WORDS = {
    "diffuse": "diff",
    "glossy": "gloss",
    "transmission": "trans",
    "direct": "dir",
    "indirect": "ind",
    "color": "col",
    "emission": "emit",
    "environment": "env",
    "ambient occlusion": "ao",
    "object index": "indexob",
    "material index": "indexma",
}

Pixels = NDArray[np.float32]


class Pass(NamedTuple):
    pixels: Pixels  # (height, width, channels), top row first
    channel_names: list[str]


def _text_at(data: bytes, at: int) -> tuple[str, int]:
    end = data.index(0, at)
    return data[at:end].decode(errors="replace"), end + 1


def _read_header(data: bytes) -> tuple[dict[str, bytes], int]:
    """The attributes, and where they end."""
    attributes, at = {}, MAGIC_BYTES
    while data[at]:
        name, at = _text_at(data, at)
        _, at = _text_at(data, at)
        (size,) = struct.unpack_from("<i", data, at)
        attributes[name], at = data[at + 4 : at + 4 + size], at + 4 + size
    return attributes, at + 1


def _channels_in(listing: bytes) -> Iterator[tuple[str, int]]:
    at = 0
    while listing[at]:
        name, at = _text_at(listing, at)
        yield name, listing[at]
        at += 16


def read_channels(data: bytes) -> dict[str, Pixels]:
    """Each is (height, width), top row first."""
    attributes, at = _read_header(data)
    types = dict(_channels_in(attributes["channels"]))
    if data[5] & MULTIPART or attributes["compression"] != b"\0" or set(types.values()) != {FLOAT}:
        raise RuntimeError("this Blender's passes cannot be read; save them, and use 'parityctl push'")
    left, top, right, bottom = struct.unpack("<4i", attributes["dataWindow"])
    width, height = right - left + 1, bottom - top + 1
    row = np.dtype([("y", "<i4"), ("bytes", "<i4"), ("values", "<f4", (len(types), width))])
    values = np.frombuffer(data, row, height, at + 8 * height)["values"]
    return {name: values[:, index] for index, name in enumerate(types)}


def group(channels_by_name: dict[str, Pixels]) -> dict[str, Pass]:
    """Of a file with one view layer. Each alpha is a layer of its own, such as Combined.A."""
    groups: dict[str, dict[str, Pixels]] = {}
    for full_name, pixels in channels_by_name.items():
        name, channel = full_name.split(".")[-2:]
        groups.setdefault(f"{name}.A" if channel == "A" else name, {})[channel] = pixels
    passes = {}
    for name, channels in groups.items():
        order = sorted(channels, key=lambda channel: CHANNEL_ORDER.find(channel.upper()))
        passes[name] = Pass(np.stack([channels[channel] for channel in order], axis=-1), order)
    return passes


def _key(name: str) -> str:
    """The same for a pass in every Blender, and in any case."""
    whole_words = rf"\b({'|'.join(SHORT_WORDS)})\b"
    return re.sub(whole_words, lambda word: SHORT_WORDS[word[0]], name.lower()).replace(" ", "")


def choose(rendered: Sequence[str], named: Sequence[str], every: bool) -> list[str]:
    """The named passes; with `every`, also each that is a mean of samples."""
    wanted = set(map(_key, named))
    for name in named:
        if _key(name) not in map(_key, rendered):
            raise parity.InvalidError(
                f"the view layer has no pass '{name}' enabled; it has {', '.join(rendered)}"
            )
    return [name for name in rendered if _key(name) in wanted or (every and not name.startswith(NO_MEANS))]
