"""Runs the built programs. $PARITY_BUILD names the build directory."""

import json
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PARITY_BUILD", ROOT / "build")).resolve()
SHARED = Path(os.environ.get("PARITY_SHARED", ROOT.parent / "shared")).resolve()
PARITYD = BUILD / "daemon/parityd"
PARITYCTL = BUILD / "client/ctl/parityctl"
TRACER = BUILD / "client/examples/parity-tracer"
LIBPARITY = BUILD / "client/lib/libparity.so"


def run(*command, expect=0, timeout=120, env=None, **options):
    """Runs a command and checks its exit status, unless expect is None. env adds to the environment."""
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert expect is None or done.returncode == expect, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def ctl(*words, **options):
    return run(PARITYCTL, *words, **options)


def ctl_json(*words, **options):
    return json.loads(ctl("--json", *words, **options).stdout)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value


class Daemon:
    """A parityd whose socket, state and log are in one folder. It can be stopped and started again."""

    def __init__(self, folder, *flags, env=None, wrapper=()):
        self.socket = Path(folder) / "sock"
        self.state = Path(folder) / "state"
        self.log = Path(folder) / "log"
        self.flags, self.extra_env, self.wrapper = flags, env or {}, wrapper
        self.env = {"PARITY_SOCKET": str(self.socket)}
        self.process = None

    def start(self):
        state = () if "--no-state" in self.flags else ("--state-dir", self.state)
        command = [*self.wrapper, PARITYD, "--socket", self.socket, *state, *self.flags]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command], stderr=log, env={**os.environ, **self.extra_env}
            )
        wait_until(self._listening)
        return self

    def _listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def stop(self, expect=0):
        """A sanitizer's report changes the exit status, and so fails the test here."""
        if self.process:
            process, self.process = self.process, None
            process.send_signal(signal.SIGTERM)
            try:
                assert process.wait(120) == expect, self.log.read_text()
            finally:
                process.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def ctl(self, *words, **options):
        return ctl(*words, env=self.env, **options)

    def json(self, *words, **options):
        return ctl_json(*words, env=self.env, **options)

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()


def public_header():
    """The installed headers, without comments."""
    names = ("parity_types.h", "parity.h", "parity_tables.h")
    text = "".join((ROOT / "client/include" / name).read_text() for name in names)
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
