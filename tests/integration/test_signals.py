"""The daemon hears the signals that stop it."""

import re
import signal
from pathlib import Path

import pytest
from support.wire import Client

STOP_SIGNALS = [signal.SIGTERM, signal.SIGINT]


def blocks(thread, number):
    mask = re.search(r"SigBlk:\s*(\w+)", (thread / "status").read_text())[1]
    return int(mask, 16) >> (number - 1) & 1


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_only_the_loop_takes_a_stop_signal(daemon, number):
    Client(daemon.socket).close()  # once it has answered, every worker has been started
    threads = list(Path(f"/proc/{daemon.process.pid}/task").iterdir())
    assert len(threads) > 1
    assert [int(thread.name) for thread in threads if not blocks(thread, number)] == [daemon.process.pid]


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_it_stops_though_its_parent_had_blocked_the_signal(start_daemon, number):
    daemon = start_daemon(wrapper=("env", f"--block-signal={number.name}"))
    daemon.process.send_signal(number)
    try:
        assert daemon.process.wait(30) == 0
    finally:
        daemon.kill()
