"""For tests that strain a daemon: caps, measurements, and a libparity client to steer."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from support.product import BUILD, Daemon, wait_until

MIB = 1 << 20
TWO_THREADS = ("--threads", 2)
SMALL_STACKS = ("prlimit", f"--stack={2 * MIB}")
MARKS = 64 * 64
_OPTIONS = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
SANITIZED = any(option["name"] == "b_sanitize" and option["value"] not in ("none", []) for option in _OPTIONS)


@functools.cache
def _idle_data():
    """Mostly the threads' stacks, which from libuv 1.45 take 8 MiB each whatever the limit."""
    with tempfile.TemporaryDirectory() as folder, Daemon(folder, *TWO_THREADS, wrapper=SMALL_STACKS) as idle:
        idle.ctl("status")
        return memory_of(idle, "VmData")


def memory_cap(mebibytes):
    """A wrapper that allows a Daemon of TWO_THREADS so much more than it starts with.

    Sanitizers reserve terabytes, so they run without the cap."""
    return () if SANITIZED else (*SMALL_STACKS, f"--data={_idle_data() + mebibytes * MIB}")


def memory_of(daemon, measure="VmRSS"):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(status.split(f"{measure}:")[1].split()[0])


def descriptors_of(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


@contextlib.contextmanager
def frozen(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        wait_until(lambda: "State:\tT" in Path(f"/proc/{daemon.process.pid}/status").read_text())
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def restart(daemon):
    daemon.kill()
    return daemon.start()


def assert_marks(client, job, marks):
    """The job holds exactly these frames of a Pusher, each whole."""
    assert client.status(job)["batches"] == len(marks)
    counts = np.bincount(np.array(marks) % MARKS, minlength=MARKS)
    totals = client.picture(job)[0].reshape(3, MARKS) * len(marks)
    np.testing.assert_allclose(totals, [counts] * 3, rtol=0, atol=1e-6)


class Outcome(NamedTuple):
    code: str
    pushes: int
    lost: int
    message: str


class Pusher:
    """Runs tests/faults/pusher.c, which must never die or hang."""

    def __init__(self, socket, timeout_ms=60_000, inline_only=False, synchronous=False):
        arguments = [str(int(number)) for number in (timeout_ms, inline_only, synchronous)]
        self.process = subprocess.Popen(
            ["timeout", "900", BUILD / "tests/faults/pusher", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "PARITY_SOCKET": str(socket)},
        )
        self.connected = self._outcome()

    def _outcome(self):
        code, pushes, lost, message = self.process.stdout.readline().split(" ", 3)
        return Outcome(code, int(pushes), int(lost), message)

    def __call__(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        return self._outcome()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.closed = self.process.communicate(timeout=120)[0].split(" ")[0]
        assert self.process.returncode == 0
