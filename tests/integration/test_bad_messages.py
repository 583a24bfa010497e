"""Malformed requests and unsafe shared memory are refused by name, and leave the job as it was."""

import contextlib
import mmap
import os
import socket
import time

import msgpack
import numpy as np
import pytest
from support.daemons import TWO_THREADS, descriptors_of, frozen, memory_cap, restart
from support.product import wait_until
from support.wire import F_SEAL_GROW, PREFIX, Client, Refused, head, refusal, sealed_memfd

FRAME = np.ones((4, 6, 3), "<f4")
PUSH = {"op": "push", "job": "job", "source": "s", "seq": 1, "width": 6, "height": 4}


@pytest.fixture
def daemon(start_daemon):
    """Holds a job that the test must leave as it is."""
    daemon = start_daemon("--memory-limit", "64M", *TWO_THREADS, wrapper=memory_cap(239))
    with Client(daemon.socket) as client:
        client.push("job", FRAME, chromaticities=[0.5] * 8, pair_index=3)
        before = client.request("save", job="job").payload
    yield daemon
    with Client(daemon.socket) as client:
        assert client.request("save", job="job").payload == before


def assert_closed(client):
    with pytest.raises(ConnectionError):
        client.receive()


def test_a_malformed_map_is_refused_and_the_connection_goes_on(client):
    listing = msgpack.packb("op") + msgpack.packb("list")
    for packed, cause in [
        (b"", "one msgpack map"),
        (b"\x91\x01", "one msgpack map"),
        (b"\x81" + listing + b"\x00", "one msgpack map"),
        (b"\x82" + listing, "one msgpack map"),
        (b"\xdf\xff\xff\xff\xff", "one msgpack map"),
        (b"\x81\xa1x\xdd\x10\x00\x00\x00", "one msgpack map"),
        (b"\x81\xa1x\xc1", "one msgpack map"),
        (b"\x82" + listing + b"\xa1x" + b"\x91" * 32 + b"\x00", "32 deep"),
        (b"\x82" + listing * 2, "given once"),
        (b"\x80", "needs an 'op'"),
        (msgpack.packb({"op": "explode"}), "'op' must be one of"),
        (msgpack.packb({"op": "ask"}), "needs a 'question'"),
    ]:
        client.socket.sendall(head(packed, 5) + b"PRTY!")
        refused = refusal(client.receive)
        assert refused.code == "protocol" and cause in refused.message, packed
    client.socket.sendall(head(b"\x82" + listing + b"\xa1x" + b"\x91" * 31 + b"\x00"))
    assert len(client.receive()["jobs"]) == 1


def test_a_bad_push_is_refused_and_the_connection_goes_on(client):
    size = FRAME.nbytes
    for keys, payload_size, code, cause in [
        ({}, size - 1, "protocol", "takes 288"),
        ({}, 300_000, "protocol", "takes 288"),
        ({"width": "6"}, size, "protocol", "'width'"),
        ({"width": -6}, size, "protocol", "'width'"),
        ({"width": 2**32 + 6}, size, "protocol", "'width'"),
        ({"job": b"job"}, size, "protocol", "'job'"),
        ({"kind": "frames"}, size, "protocol", "batch sums"),
        ({"lossy": 1}, size, "protocol", "'lossy'"),
        ({"buffer": 0}, size, "protocol", "takes 0"),
        ({"width": 0}, 0, "invalid", "no pixels"),
        ({"seq": 0}, size, "invalid", "'seq'"),
        ({"samples": 0}, size, "invalid", "'samples'"),
        ({"samples": 2**40 + 1}, size, "invalid", "'samples'"),
        ({"source": ""}, size, "invalid", "source name"),
        ({"source": "s" * 64}, size, "invalid", "too long"),
        ({"type": "f64"}, 2 * size, "invalid", "float32"),
        ({"chromaticities": [0.5] * 7}, size, "invalid", "eight"),
        ({"buffer": 1}, 0, "invalid", "has 0 bytes"),
        ({"buffer": 4}, 0, "invalid", "0 to 3"),
        ({"pair_index": 131072}, size, "limit", "131072"),
        ({"pair_index": 3}, size, "exists", "pair index 3"),
        ({"width": 4, "height": 6}, size, "mismatch", "6x4"),
        ({"kind": "sums"}, 2 * size, "mismatch", "one kind"),
        ({"chromaticities": [0.4] * 8}, size, "mismatch", "chromaticities"),
    ]:
        client.socket.sendall(head(PUSH | keys, payload_size) + bytes(payload_size))
        refused = refusal(client.receive)
        assert refused.code == code and cause in refused.message, keys


def test_a_bad_question_is_refused(client):
    assert refusal(client.ask, "job").code == "too_few"
    assert refusal(client.ask, "job", ref="missing").code == "no_job"
    assert refusal(client.ask, "job", z=None).code == "invalid"
    assert refusal(client.ask, "job", expected=[1, 1]).code == "protocol"
    assert refusal(client.ask, "job", b"\1", mask_width=6, mask_height=4).code == "protocol"
    assert refusal(client.ask, "job", b"\1", mask_width=1, mask_height=1).code == "mismatch"


@pytest.mark.parametrize(
    ("greet", "data", "code"),
    [
        (False, b"GET / HTTP/1.1\r\n\r\n", "protocol"),
        (False, head({"op": "list"}), "protocol"),
        (False, head({"op": "hello"}), "protocol"),
        (True, b"YTRP", "protocol"),
        (True, PREFIX.pack(b"PRTY", 65537, 0), "limit"),
        (True, head(PUSH, 2**64 - 1), "protocol"),
        (True, head({"op": "load", "job": "big"}, 2**36 + 1), "memory"),
    ],
)
def test_a_stream_that_cannot_be_followed_is_refused_and_closed(daemon, greet, data, code):
    with Client(daemon.socket, hello=greet) as client:
        client.socket.sendall(data)
        assert refusal(client.receive).code == code
        assert_closed(client)


def test_a_push_cut_off_at_any_byte_leaves_nothing(daemon):
    message = head(PUSH, FRAME.nbytes) + FRAME.tobytes()
    for length in range(len(message)):
        with Client(daemon.socket) as client:
            client.socket.sendall(message[:length])
            client.socket.shutdown(socket.SHUT_WR)
            assert_closed(client)


def test_an_unsafe_buffer_is_refused_and_the_earlier_one_stays(client, tmp_path):
    good = sealed_memfd(FRAME.nbytes)
    client.request("buffer", fds=[good], buffer=0)
    (tmp_path / "file").write_bytes(FRAME.tobytes())
    for fd, code in [
        (sealed_memfd(4096, 0), "invalid"),
        (sealed_memfd(4096, F_SEAL_GROW), "invalid"),
        (sealed_memfd(0), "invalid"),
        (os.open(tmp_path / "file", os.O_RDONLY), "invalid"),
        (os.eventfd(0), "invalid"),
        (os.dup(client.socket.fileno()), "invalid"),
        (sealed_memfd(2**40), "limit"),
    ]:
        assert refusal(client.request, "buffer", fds=[fd], buffer=0).code == code
        os.close(fd)
    assert refusal(client.request, "buffer", buffer=0).code == "protocol"
    assert refusal(client.request, "buffer", fds=[good], buffer=4).code == "invalid"
    os.close(good)
    assert "288 bytes" in refusal(client.request, **PUSH | {"job": "new", "height": 5, "buffer": 0}).message
    assert client.request(**PUSH | {"job": "new", "buffer": 0})["batches"] == 1


def test_descriptors_that_nobody_asked_for_are_closed(daemon, client):
    before = descriptors_of(daemon)
    with Client(daemon.socket) as sender:
        own_end = sender.socket.fileno()  # while the daemon held it, the connection could never end
        for _ in range(20):
            sender.request("list", fds=[own_end] * 50)
        sender.socket.sendall(head(PUSH | {"job": "new"}, FRAME.nbytes))
        socket.send_fds(sender.socket, [FRAME.tobytes()], [own_end])
        sender.receive()
    wait_until(lambda: descriptors_of(daemon) <= before)


def test_a_late_hello_does_not_close_a_newer_connection(daemon):
    with Client(daemon.socket, hello=False) as old, Client(daemon.socket, session="s") as new:
        old.request("hello", version=1, session="s")
        assert new.status("job")["batches"] == 1


def test_a_buffer_written_under_the_daemon_fails_its_job_which_still_loads(daemon, client):
    shape = (512, 512, 3)
    fd = sealed_memfd(4 * np.prod(shape))
    pixels = np.frombuffer(mmap.mmap(fd, 0), "<f4")
    client.request("buffer", fds=[fd], buffer=0)
    os.close(fd)

    def tears(seq):
        pixels[:] = 1
        client.send("push", **client.push_keys("torn", shape, buffer=0))
        time.sleep(0.0002 * (seq % 25))
        with frozen(daemon):
            pixels[:] = np.nan
        with contextlib.suppress(Refused):
            client.receive()
        return client.status("torn")["torn"]

    assert any(tears(seq) for seq in range(5000))
    client.request("flush", job="job")
    client.request("flush", job="torn")
    with Client(restart(daemon).socket) as again:
        assert again.ask("torn", allow_nonfinite=True, method="sequential")["verdict"] == "fail"
        assert again.ask("torn", allow_nonfinite=True)["verdict"] == "fail"
