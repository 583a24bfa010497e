"""Large frames take their own paths: a streaming copy in libparity, and threads in the daemon."""

import numpy as np
import pytest
from support.binding import needs_library, parity
from support.pictures import noisy_frames

pytestmark = needs_library
SHAPE = (701, 1003, 3)


def test_transports_threads_and_kernels_give_the_same_results(start_daemon):
    frames = noisy_frames(1, 8, shape=SHAPE)
    outcomes = []
    for threads, kernels, inline in [(1, "portable", True), (2, "avx2", False), (5, "avx512", False)]:
        daemon = start_daemon("--no-state", "--threads", threads, env={"PARITY_KERNELS": kernels})
        with parity.connect(str(daemon.socket), inline_only=inline) as client:
            for number, frame in enumerate(frames):
                client.push(("ref", "test")[number % 2], frame, spp=1 + number)
            picture = client.picture("test")
        results = [
            daemon.json("compare", "ref", "test", "--method", method, expect=None)
            for method in ("block", "sequential")
        ]
        del results[1]["work"]["seconds"], results[1]["lines"]  # these have the pushes' pace
        outcomes.append((picture.mean.tobytes(), picture.variance.tobytes(), results))
    assert outcomes[0] == outcomes[1] == outcomes[2]


@pytest.mark.parametrize("place", [(0, 0, 0), (350, 77, 1), (-1, -1, -1)])
def test_nan_anywhere_is_refused_by_its_own_call(daemon, place):
    frame = np.ones(SHAPE, np.float32)
    with parity.connect(str(daemon.socket)) as client:
        client.push("job", frame)
        frame[place] = np.nan
        with pytest.raises(parity.NonFiniteError):
            client.push("job", frame)
