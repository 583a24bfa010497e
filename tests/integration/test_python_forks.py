"""A client in a forked child is a source of its own, or refuses by name. It never disturbs its parent."""

import copy
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.binding import PACKAGE_PATH, client_fixture, needs_library, parity  # noqa: F401
from support.daemons import frozen, restart
from support.product import run, wait_until

pytestmark = needs_library

FORK = multiprocessing.get_context("fork")
inherited = {}


def flat(value):
    return np.full((64, 64, 3), value, np.float32)


def in_child(action):
    """What the action returns or raises there."""
    ours, theirs = FORK.Pipe()

    def act():
        try:
            theirs.send(action())
        except Exception as error:
            theirs.send(error)

    child = FORK.Process(target=act)
    child.start()
    try:
        assert ours.poll(60), "the child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()


def render(value):
    inherited["client"].push("job", flat(value))


def test_a_pools_workers_push_through_the_client_that_they_inherit(client):
    inherited["client"] = client
    render(0)
    with FORK.Pool(3) as pool:  # which kills its workers, so none of them closes or syncs
        pool.map(render, range(1, 30), chunksize=1)
    render(30)
    status = client.status("job")
    assert (status.batches, status.mean[0], client.counters().reconnects) == (31, pytest.approx(15), 0)


def test_a_parents_flush_covers_its_workers_and_it_hears_of_their_losses_once(daemon, client):
    inherited["client"] = client
    with FORK.Pool(3) as pool:
        pool.map(render, range(10), chunksize=1)
        client.flush()
        pool.map(render, range(10, 17), chunksize=1)
    assert restart(daemon).json("status", "job")["batches"] == 10
    with pytest.raises(parity.LostError, match="job 'job' lost 7 pushes"):
        client.flush()
    restart(daemon)
    client.flush()
    in_child(lambda: render(1))
    restart(daemon)
    with pytest.raises(parity.LostError, match="lost 1 push "):
        client.close()


def test_a_child_that_closes_takes_none_of_its_parents_replies(daemon, client):
    client.push("job", flat(1))
    with frozen(daemon):
        client.push("job", flat(2)[:, ::-1])
    wait_until(lambda: daemon.json("status", "job")["batches"] == 2)
    assert in_child(client.close) is None
    client.sync()
    assert (client.counters().pushes, client.counters().reconnects) == (2, 0)


def test_a_child_can_push_though_a_thread_of_its_parent_was_inside_a_call(daemon, client):
    client.push("job", flat(1))
    client.attach("job", expected=1)
    reader, writer = (os.fdopen(fd, mode) for fd, mode in zip(os.pipe(), ("rb", "wb"), strict=True))
    with reader, writer, ThreadPoolExecutor(1) as threads:
        threads.submit(lambda: (client.save("job", writer), writer.write(b"end"), writer.flush()))
        saved = reader.read1(1)  # the save now holds the client until the pipe is emptied
        outcome = in_child(lambda: (client.push("job", flat(3)), client.decision("job")))
        while not saved.endswith(b"end"):
            saved += reader.read1()
    assert outcome == (None, "undecided")
    assert client.status("job").mean[0] == 2


def test_a_child_does_not_keep_its_parents_temporary_job_alive(daemon, client, tmp_path):
    client.push("job", flat(1))
    client.save("job", tmp_path / "job.parity")
    client.load("temporary", tmp_path / "job.parity", temporary=True)
    child = FORK.Process(target=threading.Event().wait)
    child.start()
    try:
        client.close()
        wait_until(lambda: len(daemon.json("status")["jobs"]) == 1)
    finally:
        child.kill()
        child.join()


def test_what_holds_the_parents_samples_is_refused_by_name_and_left_alone(daemon, client):
    film, tiles, loan = client.film("film", 1, 1), client.tiles("tiles", 64, 64), client.borrow_frame(64, 64)
    film.add(0, 0, (1, 1, 1))
    tiles.put(0, 0, 0, flat(1)[:32])
    loan[:] = 1
    client.push_sums("totals", flat(4), flat(4), 4, cumulative=True)
    with parity.connect(daemon.socket, source="ci") as named:
        for action in (
            lambda: film.add(0, 0, (1, 1, 1)),
            film.push,
            lambda: tiles.put(0, 0, 32, flat(1)[32:]),
            lambda: (loan.fill(7), client.push("loan", loan)),
            lambda: client.push_sums("totals", flat(8), flat(8), 8, cumulative=True),
            lambda: named.push("named", flat(1)),
        ):
            refusal = in_child(action)
            assert isinstance(refusal, parity.InvalidError) and "fork" in str(refusal)
        assert in_child(lambda: named.status("totals").samples) == 4
    assert in_child(client.close) is None
    film.push()
    tiles.put(0, 0, 32, flat(1)[32:])
    client.push("loan", loan)
    assert [(status.batches, status.mean[0]) for status in client.jobs()] == [(1, 1)] * 4


def test_a_child_may_make_its_own_film_tiles_loan_and_totals(client):
    def push_each_way():
        with client.film("film", 1, 1) as film, client.tiles("tiles", 64, 64) as tiles:
            film.add(0, 0, (1, 1, 1))
            film.push()
            tiles.put(0, 0, 0, flat(1))
        loan = client.borrow_frame(64, 64)
        loan[:] = 1
        client.push("loan", loan)
        client.push_sums("totals", flat(4), flat(4), 4, cumulative=True)

    client.borrow_frame(64, 64)
    assert in_child(push_each_way) is None
    assert [(status.batches, status.mean[0]) for status in client.jobs()] == [(1, 1)] * 4


def test_a_client_cannot_be_sent_to_another_process_or_copied(client):
    with FORK.Pool(1) as pool, pytest.raises(parity.InvalidError, match="multiprocessing"):
        pool.apply(print, [client])
    with pytest.raises(parity.InvalidError, match="copied"):
        copy.copy(client)


def test_a_child_that_exits_leaves_a_private_daemon_running():
    script = """
import os, sys, parity
with parity.private_daemon() as socket:
    if not (child := os.fork()):
        sys.exit()
    os.waitpid(child, 0)
    print(parity.connect(socket).jobs())
print(socket.parent.exists())
"""
    assert run(sys.executable, "-c", script, env={"PYTHONPATH": str(PACKAGE_PATH)}).stdout == "[]\nFalse\n"
