"""A push in steady state allocates nothing, in the daemon or in libparity."""

import numpy as np
import pytest
from support.product import BUILD, run

COUNTER = BUILD / "tests/bench/count_allocations.so"
PUSHER = BUILD / "tests/bench/push_steadily"

pytestmark = pytest.mark.skipif(
    b"san.so" in PUSHER.read_bytes(), reason="a sanitizer has an allocator of its own"
)


@pytest.mark.parametrize("transport", ["shared", "inline"])
@pytest.mark.parametrize(
    "way",
    ["batch", "rgba", "borrowed", "sums", "cumulative", "tiles", "film", "question", "layers", "running"],
)
def test_pushes_allocate_nothing(start_daemon, tmp_path, way, transport):
    counters = tmp_path / "client", tmp_path / "daemon"
    for counter in counters:
        counter.write_bytes(bytes(8))
    client_env, daemon_env = (
        {"LD_PRELOAD": str(COUNTER), "PARITY_ALLOCATION_COUNTER": str(counter)} for counter in counters
    )
    daemon = start_daemon("--checkpoint-interval", 3600, env=daemon_env)
    output = run(PUSHER, way, transport, *counters, env={**daemon.env, **client_env}).stdout
    counts = np.array(output.split(), int).reshape(10, 2)
    assert daemon.json("status", "job")["batches"] == 1000
    assert (counts[0] > 0).all()
    # Each side makes a buffer the first time that its pipeline is two, three and four deep, whenever that is,
    # and the first printf makes one. No other hundred pushes may allocate at all.
    assert ((np.diff(counts, axis=0) != 0).sum(0) <= 4).all(), counts
