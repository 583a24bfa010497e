"""Writes each fuzzer's first inputs: seeds.py FOLDER."""

import shutil
import struct
import sys
from pathlib import Path

import msgpack
import numpy as np
from support import tiff_files as tiff
from support.state_file import COMMITTED, from_sections, level_shapes, read, sections_of, with_section

# As in fuzz_protocol.c.
SECOND_CLIENT, UNFRAMED, WITH_MEMFD, HURRIED, THEN_HANG_UP = 1, 2, 4, 8, 32
SEPARATOR = b"\xc1"


def step(op, flags=0, filler=b"", **keys):
    return bytes([flags]) + msgpack.packb({"op": op, **keys}) + SEPARATOR + filler + SEPARATOR


def push(job, seq, flags=0, value=1, **keys):
    keys = {"job": job, "source": "s", "seq": seq, "width": 17, "height": 9} | keys
    filler = b"" if "buffer" in keys else struct.pack("<4f", value, 0.5, seq, ord(job) / 100)
    return step("push", flags, filler, **keys)


def layered(job, seq, flags=0, **keys):
    layers = [{"name": name, "channels": count} for name, count in (("Z", 1), ("Combined", 3), ("S0", 5))]
    names = list("zrgb12345")
    return push(
        job, seq, flags, layers=layers[:: 1 if seq % 2 else -1], channel_names=names[: 9 * (seq % 2)], **keys
    )


def layered_scripts():
    fill = [layered(job, seq, HURRIED, pair_index=seq) for job in "ab" for seq in range(1, 6)]
    pair = {"test": "a", "ref": "b", "method": "sequential"}
    picture = {"expected_width": 17, "expected_height": 9, "expected_channels": 5}
    for question in (
        pair | {"layers": ["S0", "z"], "abs_tolerance": 0.5},
        pair | {"all_layers": True, "paired": True},
        {"test": "a", "ref": "b"},
        {"test": "a", "layers": ["S0"], "method": "sequential"} | picture,
    ):
        yield [*fill, step("ask", filler=struct.pack("<2d", 1, 0.25), question=question)]
    yield [layered("a", seq, kind="sums", type="f64", samples=2, coarse=True, question={}) for seq in (1, 2)]
    yield [
        layered("a", 1),
        push("a", 2),
        layered("a", 3, value=float("nan")),
        step("layers", job="a"),
        step("picture", job="a", layer="S0", channels=5),
    ]
    yield [
        layered("a", 1),
        step("save", job="a"),
        step("save", job="a", format=2),
        step("flush", job="a"),
        step("load", job="b"),
    ]
    yield [
        step("load", job="b"),
        *(push(job, seq) for job in "ab" for seq in range(1, 6)),
        step("ask", question=pair),
        step("ask", question={"test": "b", "ref": "a"}),
    ]


def state_files():
    """Besides the committed ones: small, and with the sections that those lack."""
    layers, picture = ((COMMITTED / f"v2-{name}.parity").read_bytes() for name in ("layers", "picture"))
    yield with_section(with_section(layers, "pair indices", None), "pair groups", None)
    folds = (COMMITTED / "v2-folds.parity").read_bytes()
    yield with_section(with_section(folds, "pair indices", None), "pair groups", None)
    stored = read(COMMITTED / "v2-folds.parity")
    planes = sum(-(-channels // 3) for channels in stored.layers.values())
    cells = planes * sum(rows * columns for _, rows, columns in level_shapes(stored.width, stored.height))
    timed = sections_of(folds)
    for before, name, content in [
        ("root totals", "effort", struct.pack("<QQdd", stored.pushes, stored.pushes, 3, 0.01)),
        ("arrivals", "scatter", struct.pack(f"<Q{cells}d", stored.pushes - 2, *range(cells))),
    ]:
        timed.insert([section[0] for section in timed].index(before) + 1, (name, True, content))
    yield from_sections(timed)
    for origin in (1, 2, 3):
        yield with_section(picture, "noise", struct.pack("<IIdd", origin, origin == 1, 7, 8))
    sections = sections_of(with_section(picture, "noise", None))
    sections.insert(2, ("trail", False, struct.pack("<II", 1, 3)))
    sections.insert(1, ("colour id", False, b"studio:wide".ljust(128, b"\0")))
    for optional in (False, True):
        yield from_sections([*sections, ("later", optional, bytes(5)), ("archive", True, bytes(range(16)))])


def protocol_scripts():
    yield from layered_scripts()
    fill = [
        push(job, seq, HURRIED, pair_index=seq, samples=4, seconds=seq / 2)
        for job in "ab"
        for seq in (1, 2, 3)
    ]
    sequential = {
        "method": "sequential",
        "test": "a",
        "ref": "b",
        "alpha": 0.05,
        "finest": 16,
        "tolerance": 0.5,
    }
    block = {"test": "a", "expected": [1, 1.0, 2], "block": 4, "z": 3.0, "max_fail": 0.5, "floor": 0.1}
    for question in (
        block | {"region": {"x": 1, "y": 1, "width": 9, "height": 8}},
        {"test": "b", "ref": "a", "mask_width": 17, "mask_height": 9, "allow_nonfinite": True},
        sequential | {"paired": True},
        sequential | {"independent": True, "max_sample": 8},
    ):
        yield [*fill, step("ask", filler=b"\1\0\1", question=question)]
    yield [
        push("a", seq, kind="sums", type=type, samples=2, question={})
        for seq, type in ((1, "f32"), (2, "f64"))
    ]
    regression = {"ref": "b", "method": "regression"}
    yield [
        *(push(job, seq, HURRIED, question=regression, paced=True) for job in "ba" for seq in range(1, 6)),
        step("source", job="a", source="s", question=regression),
        step("source", job="c", source="s", question={}, paced=True),
    ]
    yield [step("buffer", WITH_MEMFD, b"\0\0\0?", buffer=1), push("a", 1, buffer=1, lossy=True)]
    yield [
        push("a", 1, chromaticities=[0.5] * 8, colour_id="studio:wide"),
        step("source", job="a", source="s"),
        step("list", after=""),
    ]
    yield [
        step("wait", SECOND_CLIENT, job="a", other="b", token=0, timeout_ms=1),
        *fill,
        step("status", job="a"),
    ]
    yield [push(job, 1, HURRIED | ord(job) % 2) for job in "abcd"] + [
        step("picture", job=job) for job in "ab"
    ]
    yield [push("a", 1), step("seal", job="a", sealed=True), step("save", job="a"), step("drop", job="a")]
    yield [push("a", 1), step("flush", job="a"), step("load", job="a", replace=True), step("load", job="b")]
    yield [push("a", 1), step("flush", job="a"), step("load", THEN_HANG_UP, job="t", temporary=True)]
    yield [push("a", 1, HURRIED), step("hello", SECOND_CLIENT, version=1, session="0"), step("dashboard")]
    yield [bytes([UNFRAMED]) + b"PRTY" + struct.pack("<IQ", 9, 0) + msgpack.packb({"op": "list"})]


def tiff_files():
    samples = np.arange(6 * 18 * 4).reshape(6, 18, 4) % 4
    for dtype in ("u1", "u2", "f2", "f4"):
        yield tiff.tiff_bytes(samples.astype(dtype), {tiff.EXTRA_SAMPLES: tiff.ASSOCIATED}, deflate=True)
        turned = {tiff.ORIENTATION: 6, tiff.FRAME_WIDTH: 9, tiff.FRAME_HEIGHT: 9}
        yield tiff.tiff_bytes(samples[..., :2].astype(dtype), turned, order=">", tile=16, planes=True)
    palette = {tiff.PHOTOMETRIC: tiff.INDEXED, tiff.PALETTE: range(12)}
    yield tiff.tiff_bytes(samples[..., 0].astype("u1"), palette, bits=2)


def main(folder):
    hellos = b"".join(step("hello", client, version=1, session=str(client)) for client in (0, 1))
    seeds = {
        "protocol": [
            bytes([memory]) + hellos + b"".join(script)
            for script in protocol_scripts()
            for memory in (15, 254)
        ],
        "state": list(state_files()),
        "tiff": list(tiff_files()),
        "pfm": [b"PF\n2 1\n-1.0\n" + bytes(24), b"Pf\r\n# note\r\n1 2\r\n2.5\r\n" + bytes(8) + b"\n"],
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(data)
    shutil.copytree(COMMITTED, folder / "state", dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
