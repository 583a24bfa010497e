"""A result's heat map. parityctl draws it, from the same question put to the same daemon."""

import json
import os
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _tables
from ._library import StrPath, find_program
from .errors import BY_NAME, Error, FileError, MismatchError
from .options import Options
from .results import Result


def socket_in_use(socket: StrPath | None) -> str:
    """What a connection made now would use, in a form that outlasts a chdir. Empty for the default."""
    chosen = os.fspath(socket) if socket else os.environ.get("PARITY_SOCKET", "")
    return chosen and os.path.abspath(chosen)


class HeatMap:
    """Keeps a copy of a question, so that it can be drawn later. It never touches the asker's connection."""

    def __init__(
        self,
        socket: str,
        ref: str | None,
        test: str,
        options: Options,
        expected: ArrayLike | None = None,
        as_picture: bool = False,
    ) -> None:
        given: dict[str, Any] = dict(options)
        self._socket = socket
        self._mask = np.array(given.pop("mask"), bool) if "mask" in given else None
        self._picture = np.array(expected, np.float32) if as_picture else None
        if expected is not None and not as_picture:
            given["expected"] = expected
        self._words = ["furnace", test] if ref is None else ["compare", ref, test]
        self._words += [word for name, value in given.items() for word in _flags(name, value)]

    def __call__(self, result: Result) -> bytes:
        try:
            with tempfile.TemporaryDirectory(prefix="parity-") as folder:
                drawn = self._draw(Path(folder), result.layer)
                png = Path(folder, "map.png").read_bytes()
        except Error:
            raise
        except OSError as error:
            raise FileError(f"cannot draw the map: {error}") from None
        if not self._is_same_answer(result, drawn):
            raise MismatchError("the jobs have changed since this verdict; ask again for a new one")
        return png

    def _draw(self, folder: Path, layer: str | None) -> Result:
        command = [find_program("client/ctl/parityctl", FileError), *self._words, "--json", "--map=map.png"]
        if self._mask is not None:
            _write_exr(folder / "mask.exr", self._mask, layer)
            command.append("--mask=mask.exr")
        if self._picture is not None:
            _write_exr(folder / "expected.exr", self._picture, layer)
            command.append("--expected=expected.exr")
        environment = os.environ | {"PARITY_SOCKET": self._socket}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        try:
            answer = json.loads(done.stdout.decode(errors="replace"))
        except ValueError:
            complaint = done.stderr.decode(errors="replace").strip()
            raise Error(f"parityctl ended with status {done.returncode}. {complaint}".strip()) from None
        if "error" in answer:
            raise BY_NAME.get(answer["error"], Error)(answer["message"])
        return _tables.result_of_json(answer)

    def _is_same_answer(self, shown: Result, drawn: Result) -> bool:
        if _facts(shown) != _facts(drawn):
            return False
        # An expected picture was rounded to float32 on its way, and only the test can have changed.
        return self._picture is not None or repr(_figures(shown)) == repr(_figures(drawn))


def _facts(result: Result) -> tuple[object, ...]:
    places = [(region.x, region.y, region.width, region.height) for region in result.regions]
    counts = result.width, result.height, result.pixels, result.batches.test, result.samples.test
    return result.verdict, counts, places, repr(result.image.test)


def _figures(result: Result) -> tuple[object, ...]:
    """To be compared as text, in which NaN equals NaN."""
    return result.batches, result.samples, result.image, result.difference, result.worst, result.scales


def _flags(option: str, value: Any) -> list[str]:
    notation, flag = _tables.members()[option].notation, "--" + option.replace("_", "-")
    if notation == "switch":
        return [flag] if value else []
    if notation == "layers":
        return [f"--layer={name}" for name in ([value] if isinstance(value, str) else value)]
    if notation == "method":
        return [f"{flag}={value}"]
    return [f"{flag}={','.join(f'{float(number):.17g}' for number in np.ravel(value))}"]


def _write_exr(path: Path, picture: NDArray[Any], layer: str | None) -> None:
    """Uncompressed float scanlines. A PFM could not hold a layer of two channels, or of more than three."""
    pixels = np.atleast_3d(picture)
    height, width, count = pixels.shape
    names = {1: ["Y"], 3: ["R", "G", "B"]}.get(count) or [f"{layer}.{index:03}" for index in range(count)]
    order = np.argsort(names)
    window = struct.pack("<4i", 0, 0, width - 1, height - 1)
    channels = b"".join(os.fsencode(names[i]) + struct.pack("<x4i", 2, 0, 1, 1) for i in order) + b"\0"
    attributes = [
        (b"channels", b"chlist", channels),
        (b"compression", b"compression", b"\0"),
        (b"dataWindow", b"box2i", window),
        (b"displayWindow", b"box2i", window),
        (b"lineOrder", b"lineOrder", b"\0"),
    ]
    header = b"v/1\x01\x02\x04\0\0"  # version 2, with long names
    for name, kind, value in attributes:
        header += b"%s\0%s\0%s%s" % (name, kind, struct.pack("<i", len(value)), value)
    rows = np.empty(height, [("y", "<i4"), ("bytes", "<i4"), ("planes", "<f4", (count, width))])
    rows["y"], rows["bytes"] = np.arange(height), 4 * count * width
    rows["planes"] = pixels[..., order].transpose(0, 2, 1)
    offsets = len(header) + 1 + 8 * height + rows.itemsize * np.arange(height)
    path.write_bytes(header + b"\0" + offsets.astype("<u8").tobytes() + rows.tobytes())
