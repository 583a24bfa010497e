"""The memory that reading pictures takes, and what happens when there is too little."""

import os
import resource
import struct
import zlib

import numpy as np
import pytest
from support.daemons import SANITIZED
from support.picture_files import exr_box, random_pixels, write_exr, write_png
from support.pictures import write_pfm
from support.product import ctl

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot start in a limited address space")
MIB = 1 << 20


def within(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))}


@pytest.fixture(scope="module")
def least():
    """The address space in which parityctl starts."""
    sizes = range(4 * MIB, 200 * MIB, MIB)
    return next(size for size in sizes if ctl("version", expect=None, **within(size)).returncode == 0)


def claim(kind, size, contents=b""):
    """An attribute whose size is not that of its contents."""
    return b"claim\0" + kind + b"\0" + struct.pack("<I", size) + contents


@pytest.mark.parametrize(
    "attribute",
    [
        *(claim(kind, 1_500_000_000) for kind in (b"string", b"floatvector", b"idmanifest", b"unheard of")),
        claim(b"string", 0xF0000000),
        claim(b"stringvector", 4, struct.pack("<I", 1_500_000_000)),
        claim(b"preview", 8, struct.pack("<2I", 20000, 20000)),
        claim(b"int", 21, bytes(4)) + claim(b"string", 1_500_000_000),
    ],
)
def test_an_attribute_that_claims_a_huge_size_gets_no_memory(tmp_path, least, attribute):
    path = write_exr(tmp_path / "a.exr", random_pixels())
    path.write_bytes(path.read_bytes()[:8] + attribute + path.read_bytes()[8:])
    assert "damaged" in ctl("furnace", path, expect=2, **within(least + 64 * MIB)).stderr


@pytest.mark.parametrize("method", [0, 2, 4])
def test_a_window_that_claims_a_huge_size_gets_no_memory(tmp_path, least, method):
    box = exr_box(0, 0, 65536, 1024)
    attributes = {"dataWindow": box, "displayWindow": box, "compression": ("compression", bytes([method]))}
    path = write_exr(tmp_path / "a.exr", np.ones((1024, 1, 3)), attributes)
    assert "cannot hold 65536x1024" in ctl("furnace", path, expect=2, **within(least + 64 * MIB)).stderr


@pytest.mark.parametrize("chunk", [b"zTXtComment\0\0", b"iTXtComment\0\1\0\0\0", b"iCCPprofile\0\0"])
def test_text_in_a_png_is_not_inflated(tmp_path, least, chunk):
    text = chunk + zlib.compress(b"a" * (200 * MIB), 1)
    path = write_png(tmp_path / "a.png", np.zeros((1, 1, 3), "u1"), more_chunks=[text])
    plain = write_png(tmp_path / "b.png", np.zeros((1, 1, 3), "u1"))
    ctl("golden", "--tier", "exact", path, plain, **within(least + 100 * MIB))


def test_push_holds_one_picture_at_a_time_and_still_checks_them_all_first(daemon, tmp_path, least):
    first = write_pfm(tmp_path / "0.pfm", random_pixels(shape=(360, 640, 3)))
    for number in range(1, 60):
        os.link(first, tmp_path / f"{number}.pfm")
    (tmp_path / "60.pfm").write_bytes(first.read_bytes()[:-8])
    limit = within(least + 64 * MIB)
    assert "truncated" in daemon.ctl("push", "job", tmp_path, expect=2, **limit).stderr
    assert daemon.json("status")["jobs"] == []
    (tmp_path / "60.pfm").unlink()
    assert daemon.json("push", "job", tmp_path, **limit)["batches"] == 60


@pytest.mark.parametrize("command", ["golden a.exr a.exr", "golden a.png a.png", "export ./a.exr b.exr"])
def test_short_memory_is_called_that(tmp_path, least, command):
    pixels = random_pixels(shape=(256, 256, 3))
    ctl("export", write_pfm(tmp_path / "a.pfm", pixels), tmp_path / "a.exr")
    write_png(tmp_path / "a.png", pixels.astype("u2"))
    statuses = set()
    for size in range(least, least + 30 * MIB, 300_000):
        done = ctl(*command.split(), cwd=tmp_path, expect=None, **within(size))
        assert done.returncode == 0 or (done.returncode == 2 and "out of memory" in done.stderr), done
        statuses.add(done.returncode)
    assert statuses == {0, 2}
