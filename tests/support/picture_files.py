"""EXR and PNG files written from their specifications, so that tests can make odd and broken ones."""

import json
import struct
import tempfile
import zlib

import numpy as np

from support.product import BUILD, run

DUMP = BUILD / "tests/picture_dump/picture_dump"
REC_2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290)


def random_pixels(seed=1, shape=(13, 17, 3)):
    return np.random.default_rng(seed).gamma(1, 1, shape).astype(np.float32)


def named_channels(pixels, prefix="", names="RGBA"):
    return {prefix + names[index]: pixels[..., index] for index in range(pixels.shape[2])}


def _attribute(name, value):
    """A str, an int, eight chromaticities, or a pair of a type's name and its bytes."""
    if isinstance(value, str):
        value = ("string", value.encode())
    elif isinstance(value, int):
        value = ("int", struct.pack("<i", value))
    elif len(value) == 8:
        value = ("chromaticities", struct.pack("<8f", *value))
    return f"{name}\0{value[0]}\0".encode() + struct.pack("<i", len(value[1])) + value[1]


def exr_box(left, top, width, height):
    return ("box2i", struct.pack("<4i", left, top, left + width - 1, top + height - 1))


def write_exr(path, channels, attributes=None, origin=(0, 0), decreasing=False, kind="<f4", sampling=None):
    """An uncompressed EXR. channels is a picture, or a dict of planes by name.

    sampling gives the step, in x and y, of any channel but the first.
    """
    channels = channels if isinstance(channels, dict) else named_channels(channels)
    names = sorted(channels, key=str.encode)
    steps = dict.fromkeys(names, 1) | (sampling or {})
    height, width = channels[names[0]].shape
    pixel_type = ["<u4", "<f2", "<f4"].index(kind)
    listing = b"".join(
        name.encode() + b"\0" + struct.pack("<4i", pixel_type, 0, *[steps[name]] * 2) for name in names
    )
    attributes = {
        "channels": ("chlist", listing + b"\0"),
        "compression": ("compression", b"\0"),
        "dataWindow": exr_box(*origin, width, height),
        "displayWindow": exr_box(0, 0, width, height),
        "lineOrder": ("lineOrder", bytes([decreasing])),
        "pixelAspectRatio": ("float", struct.pack("<f", 1)),
        "screenWindowCenter": ("v2f", bytes(8)),
        "screenWindowWidth": ("float", struct.pack("<f", 1)),
        **(attributes or {}),
    }
    header = b"v/1\x01\x02\x04\0\0" + b"".join(_attribute(*item) for item in attributes.items()) + b"\0"
    rows = [
        b"".join(
            channels[name][y // step].astype(kind).tobytes() for name, step in steps.items() if y % step == 0
        )
        for y in range(height)
    ]
    chunks = [struct.pack("<2i", origin[1] + y, len(row)) + row for y, row in enumerate(rows)]
    if decreasing:
        chunks.reverse()
    offsets = len(header) + 8 * height + np.cumsum([0] + [len(chunk) for chunk in chunks[:-1]])
    if decreasing:
        offsets = offsets[::-1]
    path.write_bytes(header + offsets.astype("<u8").tobytes() + b"".join(chunks))
    return path


def write_exrs(folder, frames, *arguments, **options):
    folder.mkdir()
    for number, frame in enumerate(frames):
        write_exr(folder / f"{number}.exr", frame, *arguments, **options)
    return folder


def write_png(path, pixels, claimed_size=None, more_chunks=()):
    """uint8 or uint16 pixels of 1 to 4 channels."""
    height, width, channels = pixels.shape
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    header = struct.pack(
        ">2I5B", *(claimed_size or (width, height)), 8 * pixels.itemsize, colour_type, 0, 0, 0
    )
    rows = b"".join(b"\0" + row.astype(f">u{pixels.itemsize}").tobytes() for row in pixels)
    chunks = [b"IHDR" + header, *more_chunks, b"IDAT" + zlib.compress(rows, 1), b"IEND"]
    framed = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    ]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return path


def decode(path, mode="batch", layer=None):
    """What parity's reader gives: the pixels, and a dict of what else it found."""
    with tempfile.NamedTemporaryFile() as raw:
        facts = json.loads(run(DUMP, mode, path, raw.name, *([] if layer is None else [layer])).stdout)
        return np.fromfile(raw.name, facts["type"]).reshape(facts["shape"]), facts


def refusal(path, mode="batch", layer=None):
    """The message with which the reader refuses the file. It must come quickly, and name the file."""
    message = run(
        DUMP, mode, path, "/dev/null", *([] if layer is None else [layer]), expect=2, timeout=20
    ).stderr
    assert str(path) in message
    return message.replace(str(path), "FILE")


def listed_layers(status):
    """Of a status, which has no list for a plain picture."""
    plain = {"name": "RGB", "channel_names": list("RGB"), "mean": status["mean"], "noise": status["noise"]}
    return status.get("layer_list", [plain])
