"""A parityd of one's own, for tests and scripts."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ._library import find_program
from .client import connect
from .errors import ConnectError

START_SECONDS = 30
_LONGEST_FOLDER = 80  # a socket's whole path has 107 bytes at most


def _await_listening(process: "subprocess.Popen[bytes]", socket: Path, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(ConnectError):
            return connect(socket).close()
        time.sleep(0.002)
    raise ConnectError(f"the private parityd did not start: {log.read_text(errors='replace').strip()}")


@contextlib.contextmanager
def private_daemon(*flags: str) -> Iterator[Path]:
    """Runs a parityd that keeps nothing on disk, and gives its socket. `flags` are added to its command."""
    base = tempfile.gettempdir()
    base = base if len(os.fsencode(base)) <= _LONGEST_FOLDER else "/tmp"
    folder, owner = tempfile.mkdtemp(prefix="parity-", dir=base), os.getpid()
    cleanup = contextlib.ExitStack()
    cleanup.callback(shutil.rmtree, folder)
    try:
        socket, log = Path(folder, "sock"), Path(folder, "log")
        program = find_program("daemon/parityd", ConnectError)
        command = [program, "--socket", str(socket), "--no-state", "--exit-with-parent", "--quiet"]
        with log.open("wb") as output:
            process = subprocess.Popen([*command, *flags], stderr=output, start_new_session=True)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)  # it has nothing to save
        _await_listening(process, socket, log)
        yield socket
    finally:
        if os.getpid() == owner:  # a forked child that exits must leave it running
            cleanup.close()
