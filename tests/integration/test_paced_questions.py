"""A large job rests from attached questions, and no verdict is missed for it."""

import numpy as np
import pytest
from support.binding import needs_library, parity
from support.daemons import frozen
from support.product import wait_until

SMALL, LARGE = (512, 512, 3), (513, 512, 3)


@pytest.mark.parametrize(
    ("shape", "paced", "deferred"), [(LARGE, True, True), (LARGE, False, False), (SMALL, True, False)]
)
def test_only_a_paced_question_about_a_large_job_is_deferred(daemon, client, shape, paced, deferred):
    for _ in range(4):
        client.push("job", np.full(shape, 2.0))
    keys = {"job": "job", "source": "any", "question": {}, "paced": paced}
    with frozen(daemon):  # so that the second arrives before the first is answered
        client.send("source", **keys)
        client.send("source", **keys)
    first, second = (client.receive()["answer"] for _ in range(2))
    assert (first["verdict"], first["deferred"]) == ("fail", False)
    assert (second["verdict"], second["deferred"]) == ("undecided" if deferred else "fail", deferred)
    wait_until(lambda: client.request("source", **keys)["answer"]["verdict"] == "fail")


def test_a_question_without_its_reference_leaves_the_job_no_rest(client):
    keys = {"question": {"ref": "absent"}, "paced": True}
    assert not any(client.push("job", np.ones(LARGE), **keys)["answer"]["deferred"] for _ in range(3))


ENDINGS = {
    "sync": lambda client: client.sync(),
    "flush": lambda client: client.flush("job"),
    "flush all": lambda client: client.flush(),
    "another request": lambda client: client.status("job"),
    "nothing": lambda client: None,
}


@needs_library
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_verdict_that_only_the_last_push_brings_is_not_missed(start_daemon, ending):
    daemon, rng, frames = start_daemon("--no-state"), np.random.default_rng(1), []
    with parity.connect(daemon.socket, synchronous=True) as client:
        client.attach("twin", expected=1.0, tolerance=1e-6)
        while client.decision("twin") == "undecided":
            frames.append(rng.random(LARGE, np.float32) + np.float32(0.502))
            client.push("twin", frames[-1])
        assert client.decision("twin") == "fail" and len(frames) > 4
    with parity.connect(daemon.socket) as client:
        client.attach("job", expected=1.0, tolerance=1e-6)
        for frame in frames:
            client.push("job", frame)
        ENDINGS[ending](client)
        if ending in ("another request", "nothing"):  # a decision waits only briefly
            wait_until(lambda: client.decision("job") != "undecided")
        with frozen(daemon):  # so the verdict must be here already
            assert client.decision("job") == "fail"
