"""Writes each fuzzer's first inputs: seeds.py FOLDER."""

import shutil
import struct
import sys
from pathlib import Path

import msgpack

SECOND_CLIENT, UNFRAMED, WITH_MEMFD, HURRIED, THEN_HANG_UP = 1, 2, 4, 8, 32  # as in fuzz_protocol.c
SEPARATOR = b"\xc1"


def step(op, flags=0, filler=b"", **keys):
    return bytes([flags]) + msgpack.packb({"op": op, **keys}) + SEPARATOR + filler + SEPARATOR


def push(job, seq, flags=0, **keys):
    keys = {"job": job, "source": "s", "seq": seq, "width": 17, "height": 9} | keys
    filler = b"" if "buffer" in keys else struct.pack("<4f", 1, 0.5, seq, ord(job) / 100)
    return step("push", flags, filler, **keys)


def protocol_scripts():
    fill = [push(job, seq, HURRIED, pair_index=seq, samples=4) for job in "ab" for seq in (1, 2, 3)]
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
    yield [step("buffer", WITH_MEMFD, b"\0\0\0?", buffer=1), push("a", 1, buffer=1, lossy=True)]
    yield [
        push("a", 1, chromaticities=[0.5] * 8),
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


def main(folder):
    hellos = b"".join(step("hello", client, version=1, session=str(client)) for client in (0, 1))
    seeds = {
        "protocol": [
            bytes([memory]) + hellos + b"".join(script)
            for script in protocol_scripts()
            for memory in (15, 254)
        ],
        "pfm": [b"PF\n2 1\n-1.0\n" + bytes(24), b"Pf\r\n# note\r\n1 2\r\n2.5\r\n" + bytes(8) + b"\n"],
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(data)
    shutil.copytree(Path(__file__).parents[1] / "data/state", folder / "state", dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
