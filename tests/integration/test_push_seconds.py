"""Every way to push carries its CPU seconds, and counts them once."""

import math

import numpy as np
import pytest
from support.binding import client_fixture, needs_library, needs_plain_build, parity  # noqa: F401
from support.daemons import frozen

pytestmark = needs_library

ONES = np.ones((4, 6, 3), "f4")


def timing(client, job="job"):
    status = client.status(job)
    return status.batches, status.timed, status.seconds


@pytest.mark.parametrize("frame", [ONES, {"RGB": ONES, "depth": ONES[..., 0]}])
def test_batches_sums_and_tiles(daemon, client, frame):
    client.push("batches", frame, 4, seconds=1.5)
    client.push("batches", frame, 4, seconds=np.float32(0.25))
    client.push_sums("sums", frame, frame, 1, seconds=2)
    with client.tiles("tiles", 12, 4, 4) as tiles:
        for number, x, seconds in [(1, 0, 8), (0, 6, 1), (0, 0, 2), (2, 0, 16), (1, 6, 4), (2, 6, None)]:
            tiles.put(number, x, 0, frame, seconds=seconds)
    assert [timing(client, job) for job in ("batches", "sums", "tiles")] == [
        (2, 2, 1.75),
        (1, 1, 2),
        (3, 2, 15),
    ]
    assert "CPU time   1.75 s, or 0.219 s for each sample per pixel" in daemon.ctl("status", "batches").stdout


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf, 1e13])
def test_impossible_seconds_are_refused_and_change_nothing(client, seconds):
    with client.film("job", 1, 1) as film, client.tiles("job", 6, 4) as tiles:
        for call in (
            lambda: client.push("job", ONES, seconds=seconds),
            lambda: client.push_sums("job", ONES, ONES, 1, seconds=seconds),
            lambda: tiles.put(0, 0, 0, ONES, seconds=seconds),
            lambda: film.add_seconds(seconds),
        ):
            with pytest.raises(parity.InvalidError, match="CPU time"):
                call()
    assert not client.jobs()


def test_running_totals_give_their_seconds_so_far(daemon):
    with parity.connect(daemon.socket, timeout=1, warmup=1) as client:
        client.push("job", ONES, 1, running=True, seconds=100)
        client.push("job", 2 * ONES, 2, running=True, seconds=101)
        with frozen(daemon), pytest.raises(parity.TimedOutError):
            client.push("job", 3 * ONES, 3, running=True, seconds=103)
        client.push("job", 4 * ONES, 4, running=True, seconds=107)
        assert timing(client)[1:] == (client.status("job").batches, 7)
        # After a total without seconds, the next one's growth is unknown too.
        for total, seconds in [(1, 1), (2, 2), (3, None), (4, 10), (5, 13)]:
            client.push_sums("sums", total * ONES, total * ONES, total, cumulative=True, seconds=seconds)
        assert timing(client, "sums") == (4, 2, 4)


def test_running_tiles_give_those_of_their_new_samples(client):
    with client.tiles("job", 6, 4, 4, running=True) as tiles:
        for number, seconds in enumerate([1, 2, 4]):
            tiles.put(number, 0, 0, (number + 1) * ONES, seconds=seconds)
    assert timing(client) == (3, 3, 7)


def test_a_films_seconds_stay_with_its_samples(daemon):
    def add(value, seconds):
        film.add(0, 0, [value] * 3)
        film.add_seconds(seconds)

    with parity.connect(daemon.socket, timeout=1) as client, client.film("job", 1, 1) as film:
        add(1, 1)
        film.push()
        client.seal("job")
        add(2, 2)
        with pytest.raises(parity.SealedError):
            film.push()
        client.seal("job", False)
        add(3, 4)
        with frozen(daemon), pytest.raises(parity.TimedOutError):
            film.push()
        add(4, 8)
        film.push()
        assert timing(client)[1:] == (client.status("job").batches, 15)


@pytest.mark.slow
@needs_plain_build
def test_the_released_daemon_takes_the_push_and_drops_the_seconds(daemon_of, released):
    with parity.connect(daemon_of(released).socket) as client:
        for number in range(4):
            for job in ("ref", "job"):
                client.push(job, number * ONES, 1, seconds=1)
        assert timing(client) == (4, 0, 0)
        assert math.isnan(client.compare("ref", "job").efficiency)
