"""Today's library with the released daemon, which would ignore or misread what protocol 2 adds."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.binding import needs_plain_build, parity
from support.pictures import noisy_frames

pytestmark = [pytest.mark.slow, needs_plain_build]

RGB = np.ones((64, 64, 3), "f4")  # large enough for shared memory, whose length the daemon cannot check
LAYERS = {"RGB": RGB, "alpha": RGB[..., 0]}


@pytest.fixture
def old(daemon_of, released):
    return daemon_of(released)


def put_tile(client):
    with client.tiles("job", 64, 64) as tiles:
        tiles.put(0, 0, 0, LAYERS)


def push_film(client):
    with client.film("new", 1, 1, {"depth": 1}) as film:
        film.add(0, 0, [1])
        film.push()


NEW = [
    ("layers", lambda client: client.push("job", LAYERS)),
    ("layers", lambda client: client.push("job", {"RGBA": np.ones((64, 64, 4))})),
    ("layers", lambda client: client.push("new", RGB[..., 0], running=True)),
    ("layers", lambda client: client.push_sums("new", LAYERS, LAYERS, 1)),
    ("layers", put_tile),
    ("layers", push_film),
    ("layers", lambda client: client.furnace("job", layers="RGB")),
    ("all_layers", lambda client: client.compare("job", "job", all_layers=True)),
    ("abs_tolerance", lambda client: client.furnace("job", method="sequential", abs_tolerance=0.1)),
    ("abs_tolerance", lambda client: client.attach("job", expected=1, abs_tolerance=0.1)),
    ("regression", lambda client: client.compare("job", "job", method="regression")),
    ("regression", lambda client: client.attach("job", ref="job", method="regression")),
    ("expected", lambda client: client.furnace("job", expected=RGB)),
]


def test_what_is_new_is_refused_by_name_and_changes_nothing(old):
    with parity.connect(old.socket) as client:
        for name, call in NEW:
            client.push("job", RGB)
            with pytest.raises(parity.VersionError, match=f"too old for '{name}.*upgrade parityd"):
                call(client)
        assert [(status.job, status.batches) for status in client.jobs()] == [("job", len(NEW))]
        assert client.counters().reconnects == 0


def test_what_needs_nothing_new_of_the_daemon_works(old):
    with parity.connect(old.socket) as client:
        for total in (1, 2, 3):  # the batches are 1, 3 and 5
            client.push("job", {"Normal": total * RGB}, total, running=True, half=True)
        status, (layer,) = client.status("job"), client.layers("job")
        assert (status.layers, status.channels, client.jobs()[0].layer) == (1, 3, "RGB")
        assert (layer.name, layer.channels, layer.mean, layer.noise) == ("RGB", 3, (3, 3, 3), status.noise)
        assert_array_equal(client.picture("job", "RGB").mean, 3 * RGB)


def test_a_verdict_without_lines_is_still_explained(old):
    with parity.connect(old.socket) as client:
        for frame in noisy_frames(1, 8, 1.2):
            client.push("job", frame, 16)
        result = client.furnace("job", method="sequential")
    assert (result.lines, result.causes) == ((), ())
    assert str(result) == f"FAIL  {result.summary}" and "+20." in result.summary
    assert re.search(
        r"red +\+(19|20)\.\d%", old.ctl("furnace", "job", "--method=sequential", expect=1).stdout
    )


def test_each_reconnection_learns_the_version_anew(start_daemon, released):
    daemon = start_daemon("--no-state")

    def become(wrapper):
        daemon.stop()
        daemon.wrapper = wrapper
        daemon.start()

    with parity.connect(daemon.socket) as client:
        client.attach("asked", expected=1, abs_tolerance=0.1)
        for _ in range(3):
            client.push("job", LAYERS)
        client.sync()
        become(released.daemon_wrapper())
        with pytest.raises(parity.LostError):
            client.sync()
        for job, frame, name in [("job", LAYERS, "layers"), ("asked", RGB, "abs_tolerance")]:
            with pytest.raises(parity.VersionError, match=name):
                client.push(job, frame)
        assert client.jobs() == []
        become(())
        client.push("job", LAYERS)
        assert (client.status("job").batches, client.status("job").channels) == (1, 4)
