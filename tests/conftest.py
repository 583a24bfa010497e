import contextlib
import os
import tempfile

import pytest
from support.browsers import chromium, firefox
from support.goldens import write_picture
from support.product import SHARED, Daemon
from support.release import build_release
from support.runs import Runs
from support.suites import Suite
from support.wire import Client


@pytest.fixture(autouse=True)
def no_outside_daemon(monkeypatch):
    """No test may reach a daemon that the user has running."""
    monkeypatch.setenv("PARITY_SOCKET", "/nonexistent/parity.sock")


@pytest.fixture
def shared():
    """The folder of large and public test data, which a user's clone lacks."""
    if not (SHARED / "data").is_dir():
        assert not os.environ.get("PARITY_REQUIRE_SHARED"), f"{SHARED} is missing"
        pytest.skip("needs ../shared")
    return SHARED


@pytest.fixture
def start_daemon():
    """Starts daemons with given flags, and stops them after the test."""
    with contextlib.ExitStack() as stack:

        def start(*flags, **options):
            # Not tmp_path: a socket's path is limited to 107 bytes.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="parity-"))
            return stack.enter_context(Daemon(folder, *flags, **options))

        yield start


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def client(daemon):
    """A connection to `daemon` that speaks the protocol itself."""
    with Client(daemon.socket) as connection:
        yield connection


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    return build_release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def daemon_of(start_daemon):
    def start(version):
        daemon = start_daemon(wrapper=version.daemon_wrapper())
        assert version.parityd.samefile(f"/proc/{daemon.process.pid}/exe")
        return daemon

    return start


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path)


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


@pytest.fixture(scope="module", params=[chromium, firefox], ids=["chromium", "firefox"])
def each_browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def pair(tmp_path):
    """Writes a golden and a picture to judge by it."""
    return lambda expected, actual: (
        write_picture(tmp_path / "expected", expected),
        write_picture(tmp_path / "actual", actual),
    )
