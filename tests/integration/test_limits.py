"""Each stated limit, and peers that misbehave, under a cap on the daemon's memory and on each wait."""

import contextlib
import fcntl
import random
import resource
import select
import termios
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import state_file
from support.daemons import (
    MIB,
    SANITIZED,
    TWO_THREADS,
    Pusher,
    assert_marks,
    descriptors_of,
    frozen,
    memory_cap,
    memory_of,
)
from support.pictures import noisy_frames
from support.product import wait_until
from support.wire import Client, head, refusal, sealed_memfd

PIXEL = np.ones((1, 1, 3), "<f4")
LARGE = np.ones((256, 256, 3), "<f4")  # 0.75 MiB; its job takes 7.5, and its picture 3


@pytest.fixture
def capped(start_daemon):
    """Starts a daemon whose budget is so many MiB, and which cannot allocate much more."""

    def start(budget, *flags, beyond=15):
        flags = ("--memory-limit", f"{budget}M", *TWO_THREADS, *flags)
        return start_daemon(*flags, wrapper=memory_cap(budget + beyond))

    return start


def wait_for_hang_up(client):
    poller = select.poll()
    poller.register(client.socket, select.POLLRDHUP)
    assert poller.poll(30_000)


def stall_mid_frame(client):
    client.socket.sendall(
        head(client.push_keys("stalled", LARGE.shape, op="push"), LARGE.nbytes) + bytes(1000)
    )
    wait_until(lambda: fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4)) == bytes(4))  # all was read


def push_ahead(client, pushes, **keys):
    """Sends (job, frame) pairs 50 ahead of their replies, and returns the last reply."""
    for start in range(0, len(pushes), 50):
        burst = pushes[start : start + 50]
        for job, frame in burst:
            client.send("push", frame.tobytes(), **client.push_keys(job, frame.shape, **keys))
        replies = [client.receive() for _ in burst]
    return replies[-1]


def test_200_clients_beside_a_staller_a_non_reader_and_a_garbage_sender(capped):
    daemon = capped(64, "--stall-timeout", 600, beyond=47)
    together = threading.Barrier(201, timeout=120)

    def render(number):
        with Client(daemon.socket) as client:
            together.wait()
            for mark in range(10 * number, 10 * number + 10):
                frame = np.zeros((3, 64 * 64))
                frame[:, mark] = 1
                client.push(f"job{number % 4}", frame.reshape(64, 64, 3))

    with Client(daemon.socket) as staller, Client(daemon.socket) as deaf, ThreadPoolExecutor(200) as threads:
        stall_mid_frame(staller)
        deaf.push("large", LARGE)
        for _ in range(50):
            deaf.send("picture", job="large")
        renders, garbage = [threads.submit(render, number) for number in range(200)], random.Random(1)
        together.wait()
        while not all(each.done() for each in renders):
            with Client(daemon.socket) as vandal, contextlib.suppress(ConnectionError):
                vandal.socket.sendall(head(garbage.randbytes(40), 9) + garbage.randbytes(5000))
        for each in renders:
            each.result()
        with Client(daemon.socket) as client:
            for job in range(4):
                assert_marks(client, f"job{job}", [mark for mark in range(2000) if mark // 10 % 4 == job])
            assert [status["sources"] for status in client.jobs()] == [50, 50, 50, 50, 1]


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="sanitizers keep freed memory")
def test_memory_is_flat_over_100000_pushes(capped):
    daemon = capped(16, "--checkpoint-interval", 0.2)
    sizes = []
    for frames in np.random.default_rng(1).random((100, 1000, 4, 4, 3), "f4"):
        with Client(daemon.socket, "renderer") as client:
            client.seq = 1000 * len(sizes)
            reply = push_ahead(client, [("job", frame) for frame in frames])
            sizes.append(memory_of(daemon))
    assert reply["batches"] == 100_000
    early, late = np.median(sizes[10:20]), np.median(sizes[-10:])
    print(f"resident: {early / MIB:.2f} MiB near push 15,000, {late / MIB:.2f} MiB near push 95,000")
    assert late - early < MIB  # 13 bytes a push


def test_idle_jobs_leave_memory_and_come_back_with_the_same_bits(capped, client):
    frames = noisy_frames(1, 3, shape=LARGE.shape)
    daemon = capped(20)
    with Client(daemon.socket) as tight:
        for frame in frames:
            client.push("roomy", frame)
            for number in range(16):
                tight.push(f"job{number}", frame)
        for number in range(16):
            assert tight.picture(f"job{number}").tobytes() == client.picture("roomy").tobytes()
        assert tight.ask("job0", ref="job1")["verdict"] == "pass"
    assert SANITIZED or memory_of(daemon, "VmHWM") < 40 * MIB


def test_busy_clients_take_turns_in_a_tight_budget(capped):
    daemon = capped(20, "--checkpoint-interval", 0.05, "--stall-timeout", 30)
    with Client(daemon.socket) as client:
        push_ahead(client, [("ref", LARGE)] * 2)

    def render(number):
        with Client(daemon.socket) as client:
            for value in range(12):
                client.push(f"job{number}", LARGE * value)
                assert np.allclose(client.picture(f"job{number}")[0], value / 2)
                if value:
                    assert client.ask(f"job{number}", ref="ref")["batches"]["test"] == value + 1

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(render, range(6)))


def test_past_the_budget_is_a_refusal_until_a_job_is_dropped(capped):
    with Client(capped(17, "--no-state").socket, timeout=10) as client:
        for job in "ab":
            client.push(job, LARGE)
        for refused in (refusal(client.push, "c", LARGE), refusal(client.picture, "a")):
            assert refused.code == "memory" and "--memory-limit" in refused.message
        assert client.push("a", LARGE)["batches"] == 2
        client.request("drop", job="b")
        assert client.push("c", LARGE)["batches"] == 1


def test_a_non_reader_holds_one_reply_and_only_until_its_deadline(capped):
    daemon = capped(19, "--no-state", "--stall-timeout", 4)
    with Client(daemon.socket) as deaf, Client(daemon.socket) as client:
        deaf.push("a", LARGE)
        for _ in range(4):
            deaf.send("picture", job="a")
        select.select([deaf.socket], [], [], 30)
        client.push("b", LARGE)
        assert "read no replies" not in daemon.log.read_text()
        assert client.picture("b").shape == (2, *LARGE.shape)  # waits for the non-reader's memory
        assert "read no replies" in daemon.log.read_text()


def test_stalled_peers_are_dropped_and_idle_ones_are_not(capped):
    daemon = capped(16, "--stall-timeout", 1)
    with contextlib.ExitStack() as stack:
        idle, in_prefix, in_frame, trickler = (stack.enter_context(Client(daemon.socket)) for _ in range(4))
        mute = stack.enter_context(Client(daemon.socket, hello=False))
        in_prefix.socket.sendall(b"PR")
        stall_mid_frame(in_frame)
        stall_mid_frame(trickler)
        with pytest.raises(ConnectionError):
            wait_until(lambda: trickler.socket.sendall(b"\0"))
        for peer in (mute, in_prefix, in_frame):
            wait_for_hang_up(peer)
        assert idle.request("list")["jobs"] == []


def test_a_push_waits_for_the_memory_that_a_staller_holds(capped):
    daemon = capped(9, "--stall-timeout", 1)
    with Client(daemon.socket) as staller, Client(daemon.socket) as client:
        stall_mid_frame(staller)
        assert client.push("job", LARGE)["batches"] == 1
        assert "left a request unfinished" in daemon.log.read_text()


def test_a_stop_keeps_every_acknowledged_push_and_waits_for_no_peer(capped):
    daemon = capped(16, "--stall-timeout", 600)

    def render(number):
        with Client(daemon.socket) as client, contextlib.suppress(ConnectionError):
            while True:
                acknowledged[number] = client.push(f"job{number}", PIXEL)["batches"]

    acknowledged = [0] * 4
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(4) as threads:
        staller, deaf, waiter = (stack.enter_context(Client(daemon.socket)) for _ in range(3))
        deaf.push("large", LARGE)
        deaf.send("picture", job="large")
        stall_mid_frame(staller)
        waiter.send("wait", job="never", timeout_ms=600_000)
        renders = threads.map(render, range(4))
        wait_until(lambda: min(acknowledged) > 20)
        daemon.stop()
        list(renders)
    with Client(daemon.start().socket) as client:
        assert [status["batches"] for status in client.jobs()] == [*acknowledged, 1]


def test_a_pause_of_the_daemon_is_not_held_against_its_peers(capped):
    daemon = capped(16, "--stall-timeout", 2)
    with Client(daemon.socket) as client:
        stall_mid_frame(client)
        with frozen(daemon):
            time.sleep(2.5)
        time.sleep(0.1)
        client.socket.sendall(bytes(LARGE.nbytes - 1000))
        assert client.receive()["batches"] == 1


def test_a_client_that_sends_without_reading_is_made_to_wait(capped):
    daemon = capped(16, "--stall-timeout", 600)
    with Client(daemon.socket) as client:
        client.socket.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(1000):
                client.socket.sendall(head({"op": "list"}) * 1000)
        daemon.ctl("status")


def test_1000_connections(capped):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 1100:
        pytest.skip("needs 1,100 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    daemon = capped(16, beyond=79)
    with Client(daemon.socket) as first, contextlib.ExitStack() as stack:
        first.push("job", PIXEL)
        before = descriptors_of(daemon)
        clients = [stack.enter_context(Client(daemon.socket)) for _ in range(999)]
        for client in clients:
            client.send("push", PIXEL.tobytes(), **client.push_keys("job", PIXEL.shape))
        assert sorted(client.receive()["batches"] for client in clients) == list(range(2, 1001))
        for _ in range(20):  # the refusal races with the hello
            with Pusher(daemon.socket) as extra:
                assert extra.connected.code == "limit" and "1000 connections" in extra.connected.message
        stack.close()
        wait_until(lambda: descriptors_of(daemon) <= before)
        daemon.ctl("status")


def test_running_out_of_descriptors_only_delays_new_clients(start_daemon):
    daemon = start_daemon(wrapper=("prlimit", "--nofile=40"))
    with contextlib.ExitStack() as stack:
        for _ in range(40):
            stack.enter_context(Client(daemon.socket, hello=False))
        wait_until(lambda: "cannot accept" in daemon.log.read_text())
    daemon.ctl("status")


def fill_with_jobs(client):
    names = [f"{number:0128}" for number in range(10_000)]
    push_ahead(client, [(name, PIXEL) for name in names])
    return names


def test_10000_jobs_are_listed_in_bounded_replies(capped):
    with Client(capped(320, "--no-state").socket) as client:
        names = fill_with_jobs(client)
        refused = refusal(client.push, "one-more", PIXEL)
        assert refused.code == "limit" and "10000 jobs" in refused.message
        assert [status["job"] for status in client.jobs()] == names  # the client checks each reply's size
        client.request("drop", job=names[0])
        client.push("one-more", PIXEL)


@pytest.mark.slow
def test_10000_jobs_pass_through_a_small_budget_and_a_restart(capped):
    daemon = capped(32)
    with Client(daemon.socket) as client:
        idle = memory_of(daemon, "VmData")  # once it answers, its workers have their stacks
        names = fill_with_jobs(client)
    # Beside the budget, each job has an entry of under 1 KiB.
    assert SANITIZED or memory_of(daemon, "VmData") - idle < 32 * MIB + len(names) * 1024
    daemon.stop()
    assert [status["job"] for status in daemon.start().json("status")["jobs"]] == names


def test_100000_sources(capped):
    sums = (state_file.COMMITTED / "v1-sums.parity").read_bytes()
    more = b"".join(f"a{number:05}".encode().ljust(88, b"\0") for number in range(99_998))
    crowded = sums[:40] + (99_999).to_bytes(4, "little") + sums[44:328] + more + sums[328:-8]
    ones = np.ones((3, 9, 3))
    with Client(capped(64).socket) as client:
        client.request("load", state_file.with_checksum(crowded), job="job")
        client.push_sums("job", ones, ones, 1)
        refused = refusal(client.push_sums, "job", ones, ones, 1, source="one-more")
        assert refused.code == "limit" and "100000 sources" in refused.message
        assert client.push_sums("job", ones, ones, 1)["batches"] == 5


def test_2_to_the_53_samples(capped):
    daemon = capped(16)
    with Client(daemon.socket) as client:
        assert push_ahead(client, [("job", PIXEL)] * 2**13, samples=2**40)["samples"] == 2**53
        assert refusal(client.push, "job", PIXEL).code == "limit"
        client.request("load", client.request("save", job="job").payload, job="copy")


def test_past_the_cap_on_shared_buffers_libparity_sends_pixels_inline(capped):
    daemon = capped(8)
    with Client(daemon.socket) as hog, open(sealed_memfd(8 * MIB)) as file, Pusher(daemon.socket) as pusher:
        hog.request("buffer", fds=[file.fileno()], buffer=0)
        assert refusal(hog.request, "buffer", fds=[file.fileno()], buffer=1).code == "limit"
        assert pusher("push", "job", 7).code == "ok"
        assert_marks(hog, "job", [7])


def test_a_picture_past_a_limit_is_refused_before_its_pixels_come(capped):
    daemon = capped(64)
    for shape, code in [((1, 65537), "limit"), ((16384, 16385), "limit"), ((16384, 16384), "memory")]:
        with Client(daemon.socket, timeout=5) as client:
            client.socket.sendall(head(client.push_keys("job", shape, op="push"), 12 * shape[0] * shape[1]))
            assert refusal(client.receive).code == code
    with Client(daemon.socket) as client:
        assert client.push("wide", np.ones((1, 65536, 3)))["batches"] == 1


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="too large for a sanitizer's shadow memory")
def test_a_16k_picture(capped):
    if int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) < 12 << 20:
        pytest.skip("needs 12 GiB of free memory")
    shape = (8640, 15360, 3)
    with Client(capped(9216, "--no-state").socket, timeout=300) as client:
        with open(sealed_memfd(4 * np.prod(shape)), "r+b") as file:
            client.request("buffer", fds=[file.fileno()], buffer=0)
            pixels = np.memmap(file, "<f4", shape=shape)
        pixels[:] = 1
        pixels[-8:, -8:] = 2
        for _ in range(2):
            client.request("push", **client.push_keys("job", shape, buffer=0))
        result = client.ask("job")
        assert (result["failed"], result["worst"]["bx"], result["worst"]["by"]) == (1, 1919, 1079)
