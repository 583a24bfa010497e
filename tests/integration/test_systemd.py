"""parityd as systemd runs it. test_install.py verifies the installed units."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.farms import RENDER
from support.product import BUILD, PARITYD, ROOT, ctl, ctl_json, run, wait_until


def need(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    if not (BUILD / "systemd/user/parityd.service").exists():
        pytest.skip("built without libsystemd")


def setting(unit, key):
    return re.search(f"^{key}=(.*)$", unit.read_text(), re.MULTILINE)[1]


class Manager:
    """Plays systemd's part, at the socket path that the user unit names, in a private runtime directory."""

    def __init__(self, folder):
        self.socket = Path(
            setting(ROOT / "systemd/user/parityd.socket", "ListenStream").replace("%t", folder)
        )
        self.socket.parent.mkdir()
        self.state = Path(folder) / "state"
        self.client_env = {"XDG_RUNTIME_DIR": folder, "PARITY_SOCKET": ""}
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notices.bind(f"{folder}/notify")
        self.notices.settimeout(60)

    @contextlib.contextmanager
    def activating(self, *settings, flags=()):
        self.socket.unlink(missing_ok=True)
        settings += (f"NOTIFY_SOCKET={self.notices.getsockname()}", f"XDG_STATE_HOME={self.state}")
        settings += tuple(name for name in os.environ if name.endswith("SAN_OPTIONS"))
        command = ["systemd-socket-activate", "-l", self.socket, *flags, *(f"-E{each}" for each in settings)]
        with subprocess.Popen([*command, PARITYD], stderr=subprocess.PIPE, text=True) as process:
            try:
                assert "Listening on" in process.stderr.readline()
                yield process
            finally:
                process.kill()

    def notice(self):
        return self.notices.recv(4096).decode()


@pytest.fixture
def manager():
    need("systemd-socket-activate")
    with tempfile.TemporaryDirectory(prefix="parity-") as folder:
        made = Manager(folder)
        with made.notices:
            yield made


def test_the_first_client_starts_it_and_a_stop_keeps_the_jobs_and_the_socket(manager):
    with manager.activating() as process:
        assert not manager.state.exists()
        run(*RENDER, "--job", "kept", env=manager.client_env)
        assert manager.notice() == "READY=1"
        process.terminate()
        assert manager.notice() == "STOPPING=1"
        assert process.wait(60) == 0
    assert manager.socket.is_socket()
    with manager.activating():
        assert ctl_json("status", "kept", env=manager.client_env)["batches"] == 4


def test_the_watchdog_is_fed_only_while_the_loop_runs(manager):
    with manager.activating("WATCHDOG_USEC=200000") as process:
        ctl("status", env=manager.client_env)
        assert [manager.notice() for _ in range(4)] == ["READY=1"] + 3 * ["WATCHDOG=1"]
        process.send_signal(signal.SIGSTOP)
        manager.notices.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(1000):
                manager.notice()
        process.send_signal(signal.SIGCONT)
        manager.notices.settimeout(60)
        assert manager.notice() == "WATCHDOG=1"


def test_a_daemon_that_cannot_start_never_says_it_is_ready(manager):
    manager.state.write_text("a file where the state directory should be")
    with manager.activating() as process:
        ctl("status", env=manager.client_env, expect=2)
        assert process.wait(60) == 2
    manager.notices.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.notice()


def test_a_socket_of_the_wrong_type_is_refused(manager):
    with (
        manager.activating(flags=["--datagram"]) as process,
        socket.socket(type=socket.SOCK_DGRAM, family=socket.AF_UNIX) as peer,
    ):
        peer.sendto(b"hello", str(manager.socket))
        assert "one listening Unix stream socket" in process.communicate(timeout=60)[1]


def allowed_calls(group):
    listed = run("systemd-analyze", "syscall-filter", group).stdout.splitlines()[1:]
    names = [line.strip() for line in listed if line.strip() and "#" not in line]
    return {call for name in names for call in (allowed_calls(name) if name[0] == "@" else [name])}


@pytest.mark.slow
def test_the_units_allow_every_system_call_that_it_makes(tmp_path, start_daemon):
    need("systemd-analyze")
    need("strace")
    if b"__asan_init" in PARITYD.read_bytes():
        pytest.skip("a sanitizer makes calls of its own")
    trace = tmp_path / "trace"
    daemon = start_daemon(wrapper=("strace", "-D", "-f", "-o", trace))
    run(*RENDER, "--size", "128x128", "--job", "a", env=daemon.env)
    daemon.ctl("save", "a", tmp_path / "a.parity")
    daemon.ctl("load", "b", tmp_path / "a.parity")
    daemon.ctl("compare", "a", "b")
    daemon.ctl("drop", "a")
    daemon.stop()
    wait_until(lambda: "exit_group" in trace.read_text())
    made = set(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.MULTILINE))
    assert {"fsync", "recvmsg"} <= made
    for scope in ("user", "system"):
        assert made <= allowed_calls(
            setting(BUILD / "systemd" / scope / "parityd.service", "SystemCallFilter")
        )
