"""A daemon that is killed, frozen or missing: what its jobs keep, and what libparity's caller learns."""

import contextlib
import os
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.daemons import Pusher, assert_marks, frozen, restart
from support.product import wait_until
from support.wire import Client

KILLS = int(os.environ.get("PARITY_KILLS", 12))


class Renderer:
    """Pushes numbered frames, and tracks which of them libparity says that the daemon has."""

    def __init__(self, pusher, number):
        self.pusher, self.job, self.random = pusher, f"job{number % 4}", random.Random(number)
        self.next_mark, self.kept, self.flushed, self.lost = 512 * number, [], 0, 0

    def call(self, *words):
        outcome = self.pusher(*words)
        assert outcome.code in ("ok", "lost", "connection", "timeout"), outcome
        assert (outcome.code == "lost") == (outcome.lost > self.lost), outcome
        del self.kept[len(self.kept) - (outcome.lost - self.lost) :]
        self.lost = outcome.lost
        assert len(self.kept) >= self.flushed, "a flushed push was lost"
        if outcome.code == "connection":
            time.sleep(0.005)
        return outcome.code == "ok"

    def push(self):
        wait_until(lambda: self.call("push", self.job, self.next_mark), 120)
        self.kept.append(self.next_mark)
        self.next_mark += 1

    def flush(self):
        if self.call("flush", self.job):
            self.flushed = len(self.kept)

    def run(self, finished):
        while not finished.is_set():
            self.push()
            if self.random.random() < 0.05:
                self.flush()
        self.push()
        wait_until(lambda: self.flush() or self.flushed == len(self.kept))


def pushes_made(renderers):
    return sum(renderer.next_mark for renderer in renderers)


def test_random_kills_lose_no_flushed_push_and_tear_or_double_none(start_daemon):
    daemon = start_daemon("--checkpoint-interval", 0.05)
    finished, moments = threading.Event(), random.Random(1)
    with contextlib.ExitStack() as stack:
        renderers = [
            Renderer(stack.enter_context(Pusher(daemon.socket, inline_only=n % 3 == 1, synchronous=n > 5)), n)
            for n in range(8)
        ]
        with ThreadPoolExecutor(8) as threads:
            runs = [threads.submit(renderer.run, finished) for renderer in renderers]
            try:
                wait_until(lambda: all(renderer.flushed for renderer in renderers))
                for _ in range(KILLS):
                    # By progress, so that a busy machine tests as much as an idle one.
                    goal = pushes_made(renderers) + moments.randrange(200)
                    wait_until(lambda goal=goal: pushes_made(renderers) >= goal, 120)
                    time.sleep(moments.uniform(0, 0.02))
                    restart(daemon)
            finally:
                finished.set()
        for run in runs:
            run.result()

    with Client(restart(daemon).socket) as client:
        for first, second in zip(renderers[:4], renderers[4:], strict=True):
            assert_marks(client, first.job, first.kept + second.kept)
    assert sorted(os.listdir(daemon.state)) == [".lock", *(f"job{n}.parity" for n in range(4))]
    kept, lost = sum(len(each.kept) for each in renderers), sum(each.lost for each in renderers)
    print(f"{KILLS} kills: {kept} pushes kept, {lost} unflushed ones reported lost")
    assert lost > 0, "no kill came between a push and its checkpoint"


def test_a_loss_is_reported_once_and_pushing_goes_on(daemon):
    with Pusher(daemon.socket) as pusher:
        for words in [
            ("push", "job", 0),
            ("flush", "job"),
            ("push", "job", 1),
            ("push", "job", 2),
            ("sync",),
        ]:
            assert pusher(*words).code == "ok"
        restart(daemon)
        outcome = pusher("flush", "job")
        assert outcome[:3] == ("lost", 1, 2) and "'job'" in outcome.message
        assert pusher("push", "job", 3)[:3] == ("ok", 2, 2)
    with Client(daemon.socket) as client:
        assert_marks(client, "job", [0, 3])


def test_closing_is_an_error_while_a_push_is_unaccounted_for(daemon):
    with Pusher(daemon.socket, inline_only=True) as pusher:
        pusher("push", "job", 0)
        with frozen(daemon):
            assert pusher("push", "job", 1).code == "ok"
            daemon.process.kill()
        daemon.kill()
        assert pusher("sync").code == "connection"
    assert pusher.closed == "connection"


def test_an_orderly_restart_goes_unnoticed(daemon):
    with Pusher(daemon.socket, synchronous=True) as pusher:
        pusher("push", "job", 0)
        daemon.stop()
        assert pusher("push", "job", 1).code == "connection"
        daemon.start()
        assert pusher("push", "job", 1)[:3] == ("ok", 2, 0)
    with Client(daemon.socket) as client:
        assert_marks(client, "job", [0, 1])


@pytest.mark.parametrize("inline_only", [False, True])
@pytest.mark.parametrize("synchronous", [False, True])
def test_a_frozen_daemon_times_out_and_then_counts_nothing_twice(daemon, inline_only, synchronous):
    with Pusher(daemon.socket, 500, inline_only, synchronous) as pusher:
        renderer = Renderer(pusher, 0)
        renderer.push()
        with frozen(daemon):
            while (outcome := pusher("push", "job0", renderer.next_mark)).code == "ok":
                renderer.kept.append(renderer.next_mark)
                renderer.next_mark += 1
                assert renderer.next_mark < 10
            assert outcome.code == "timeout" and "0.5 s" in outcome.message
            for _ in range(2):  # each leaves an unread hello behind
                assert pusher("push", "job0", renderer.next_mark).code == "timeout"
        renderer.push()
        wait_until(lambda: renderer.call("sync"))
    with Client(daemon.socket) as client:
        assert_marks(client, "job0", renderer.kept)


def test_a_missing_or_dead_daemon_is_an_error(daemon):
    daemon.kill()
    for path in (daemon.socket, daemon.socket.with_name("missing")):
        with Pusher(path) as pusher:
            assert pusher.connected.code == "connection" and str(path) in pusher.connected.message
            assert pusher("push", "job", 0).code == "invalid"


@pytest.mark.parametrize(
    ("answer", "code"), [(b"", "connection"), (b"PRT", "connection"), (b"HTTP/1.1 400 Bad\r\n", "protocol")]
)
def test_another_program_on_the_socket_is_an_error(daemon, answer, code):
    def serve():
        with listener.accept()[0] as peer:
            peer.sendall(answer)

    path = daemon.socket.with_name("other")
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor(1) as threads:
        listener.bind(str(path))
        listener.listen()
        threads.submit(serve)
        with Pusher(path) as pusher:
            assert pusher.connected.code == code


def test_a_full_backlog_times_out(daemon):
    path = daemon.socket.with_name("other")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen(0)
        for _ in range(3):
            with Pusher(path, 100) as pusher:
                assert pusher.connected.code == "timeout"
