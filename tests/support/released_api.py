"""A user's program, written against the released Python package. It prints which package and library ran."""

import re
import sys
from pathlib import Path

import numpy as np
import parity
import parity.testing
import pytest

HEIGHT, WIDTH, SPP, BATCHES = 16, 24, 64, 12
rng = np.random.default_rng(1)
frames = rng.gamma(SPP, 1 / SPP, (BATCHES, HEIGHT, WIDTH, 3)).astype(np.float32)


def push_every_shape(client):
    with client.tiles("tiles", WIDTH, HEIGHT, SPP) as tiles, client.film("film", WIDTH, HEIGHT) as film:
        for number, frame in enumerate(frames):
            client.push("batches", frame, spp=SPP)
            borrowed = client.borrow_frame(WIDTH, HEIGHT)
            borrowed[...] = frame
            client.push("borrowed", borrowed, spp=SPP)
            tiles.put(number, 0, 8, frame[8:])
            tiles.put(number, 0, 0, frame[:8])
            so_far = frames[: number + 1].astype(np.float64)
            client.push_sums("sums", so_far.sum(0), (so_far**2).sum(0), number + 1, cumulative=True)
            for y, x in np.ndindex(HEIGHT, WIDTH):
                film.add(x, y, frame[y, x])
        film.push()
    client.flush()
    for job in ("batches", "borrowed", "tiles", "sums", "film"):
        np.testing.assert_allclose(client.picture(job)[0], frames.mean(0), rtol=1e-5)
    assert client.status("batches").samples == SPP * BATCHES and len(client.jobs()) == 5


def ask(client):
    client.attach("dark", ref="batches")
    for frame in frames[::-1]:
        client.push("dark", 0.8 * frame, spp=SPP)
    client.sync()
    assert client.decision("dark") == "fail"
    assert client.furnace("batches").verdict == "pass"
    for method in ("block", "sequential"):
        result = client.compare("batches", "dark", method=method)
        assert result.verdict == "fail" and str(result).startswith("FAIL")
        np.testing.assert_allclose(result.difference.relative, -0.2, rtol=1e-3)
    parity.testing.assert_furnace(client, lambda seed: rng.gamma(4096, 1 / 4096, frames[0].shape), spp=4096)


def keep(client, path):
    client.save("batches", path)
    client.load("loaded", path)
    assert client.status("loaded").batches == BATCHES
    client.drop("loaded")
    with pytest.raises(parity.NoJobError):
        client.status("loaded")


def be_refused(client):
    client.seal("tiles")
    for job, frame, error in [
        ("batches", frames[0][:8], parity.MismatchError),
        ("batches", frames[0] * np.nan, parity.NonFiniteError),
        ("tiles", frames[0], parity.SealedError),
    ]:
        with pytest.raises(error):
            client.push(job, frame, spp=SPP)
            client.sync()
    assert client.status("batches").batches == BATCHES


with parity.connect() as connected:
    push_every_shape(connected)
    ask(connected)
    keep(connected, sys.argv[1])
    be_refused(connected)
print(parity.__file__, re.search(r"/\S*libparity\S*", Path("/proc/self/maps").read_text())[0])
