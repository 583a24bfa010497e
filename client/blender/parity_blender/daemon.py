"""A parityd for a Blender that finds none.

It has the socket and the state directory of one that the user would start, so parityctl sees its jobs, and
so does the next daemon. When Blender ends, even by a crash, it saves them and stops. parityd's own lock keeps
it from taking the place of another.
"""

import atexit
import subprocess
import tempfile
import time

from . import parity

TRIES = 3
PAUSE_SECONDS = 1  # for a daemon that holds the lock to finish starting or stopping
START_SECONDS = 30

_started: list["subprocess.Popen[bytes]"] = []


def _answers(socket: str | None) -> bool:
    try:
        parity.connect(socket).close()
    except parity.ConnectError:
        return False
    return True


def _start(socket: str | None) -> None:
    program = parity._library.find_program("daemon/parityd", parity.ConnectError)
    command = [program, "--exit-with-parent", "--quiet", *(("--socket", socket) if socket else ())]
    with tempfile.TemporaryFile() as log:
        try:
            # In a session of its own, so that a closed terminal's hangup cannot end it unsaved.
            process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        except OSError as error:
            raise parity.ConnectError(f"cannot start {program}: {error.strerror}") from None
        _started.append(process)
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if _answers(socket):
                return
            time.sleep(0.01)
        log.seek(0)
        raise parity.ConnectError(f"cannot start a daemon: {log.read().decode(errors='replace').strip()}")


def ensure(socket: str | None) -> bool:
    """Returns whether it had to start one."""
    for tries_left in reversed(range(TRIES)):
        if _answers(socket):
            return False
        try:
            _start(socket)
            break
        except parity.ConnectError:
            if not tries_left:
                raise
            time.sleep(PAUSE_SECONDS)
    return True


@atexit.register
def stop() -> None:
    """Waits, so that whatever runs after Blender finds the socket free."""
    while _started:
        with _started.pop() as process:
            process.terminate()
