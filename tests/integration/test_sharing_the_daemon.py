"""One client's upload, exit or appetite for memory, and what that costs the others."""

import contextlib
import fcntl
import termios

import numpy as np
import pytest
from support.daemons import MIB, frozen
from support.product import wait_until
from support.wire import Client, head

SMALL = np.ones((16, 16, 3), "<f4")
LARGE = np.ones((256, 256, 3), "<f4")  # 0.75 MiB; its job takes 7.5


def begin_upload(client, size, read=True):
    client.socket.sendall(head({"op": "load", "job": client.source}, size) + bytes(1000))
    if read:
        wait_until(lambda: fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4)) == bytes(4))


@pytest.mark.parametrize(
    ("moving", "waiting"), [([20], []), ([7, 7], []), ([20], [20, 20]), ([20], [60]), ([2] * 8, [2])]
)
def test_pushes_get_past_slow_uploads_and_those_that_queue_behind_them(start_daemon, moving, waiting):
    daemon = start_daemon("--memory-limit", "64M", "--stall-timeout", 600)
    with contextlib.ExitStack() as stack:
        for index, size in enumerate(moving + waiting):
            begin_upload(stack.enter_context(Client(daemon.socket)), size * MIB, index < len(moving))
        client = stack.enter_context(Client(daemon.socket, timeout=30))
        for number in range(1, 4):
            assert client.push("small", SMALL)["batches"] == client.push("large", LARGE)["batches"] == number
        assert [status["reloads"] for status in client.jobs()] == [0, 0]


def test_a_slow_push_holds_up_one_of_its_own_size_for_only_a_stall_timeout(start_daemon):
    daemon = start_daemon("--memory-limit", "9700K", "--stall-timeout", 2, "--no-state")
    with Client(daemon.socket) as slow, Client(daemon.socket) as client:
        slow.socket.sendall(head(slow.push_keys("slow", LARGE.shape, op="push"), LARGE.nbytes))
        chunk = 64 << 10
        left = LARGE.nbytes - chunk
        slow.socket.sendall(bytes(chunk))
        wait_until(lambda: fcntl.ioctl(slow.socket, termios.TIOCOUTQ, bytes(4)) == bytes(4))
        client.socket.sendall(head(client.push_keys("job", LARGE.shape, op="push"), LARGE.nbytes))
        client.socket.settimeout(0.5)
        pixels = memoryview(LARGE.tobytes())
        while pixels:
            try:
                pixels = pixels[client.socket.send(pixels) :]
            except TimeoutError:
                left -= chunk
                assert left > 0, "it waited for the whole of the slow push"
                slow.socket.sendall(bytes(chunk))
        client.socket.settimeout(30)
        assert client.receive()["batches"] == 1


def test_pushes_sent_whole_count_though_their_client_has_exited(daemon):
    with Client(daemon.socket) as client:
        client.send("list")  # a reply left unread makes the close an error on the daemon's side
        wait_until(lambda: fcntl.ioctl(client.socket, termios.FIONREAD, bytes(4)) != bytes(4))
        with Client(daemon.socket) as tidy, frozen(daemon):
            for job, peer in (("unread", client), ("tidy", tidy)):
                for _ in range(12):
                    peer.send("push", bytes(12), **peer.push_keys(job, (1, 1)))
                peer.close()
    with Client(daemon.socket) as client:
        wait_until(lambda: [status["batches"] for status in client.jobs()] == [12, 12])


def test_jobs_that_take_turns_in_memory_say_so_in_the_log_and_their_status(start_daemon):
    daemon = start_daemon("--memory-limit", "10M", "--quiet")
    with Client(daemon.socket) as client:
        for _ in range(6):
            client.push("a", LARGE)
            client.push("b", LARGE)
        assert [status["reloads"] for status in client.jobs()] == [5, 5]
        assert "--memory-limit" in daemon.ctl("status", "a").stdout
        lines = [line for line in daemon.log.read_text().splitlines() if "'a'" in line]
        assert len(lines) == 3 and "read back 4 times" in lines[-1] and "--memory-limit" in lines[-1]
        client.request("drop", job="a")
        client.push("a", SMALL)
        assert client.status("a")["reloads"] == 0


def test_a_source_is_told_what_a_job_too_large_for_memory_has(start_daemon):
    daemon = start_daemon()
    with Client(daemon.socket, "renderer") as client:
        client.push("job", LARGE, samples=3)
    daemon.stop()
    daemon.flags = ("--memory-limit", "1M")
    with Client(daemon.start().socket) as client:
        kept = client.request("source", job="job", source="renderer")["source"]
        assert kept == {"seq": 1, "pushes": 1, "samples": 3}
