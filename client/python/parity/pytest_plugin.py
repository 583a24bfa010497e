"""Fixtures for pytest, and a map for each test that a verdict fails.

Installing the package registers this; from a checkout, add `-p parity.pytest_plugin`.
"""

import hashlib
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from .client import Client, connect
from .daemon import private_daemon
from .errors import Error
from .testing import VerdictError


@pytest.fixture
def parity_socket(monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """The socket of a parityd for this test alone. It is $PARITY_SOCKET too, for programs that it starts."""
    with private_daemon() as socket:
        monkeypatch.setenv("PARITY_SOCKET", str(socket))
        yield socket


@pytest.fixture
def parity_client(parity_socket: Path) -> Iterator[Client]:
    """A client of that daemon."""
    with connect(parity_socket) as client:
        yield client


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(item: pytest.Item, call: "pytest.CallInfo[None]") -> Generator[None, Any, None]:
    """Saves the map in pytest's cache, where a rerun replaces it, and names it under the failure."""
    report = (yield).get_result()
    cache, raised = getattr(item.config, "cache", None), call.excinfo and call.excinfo.value
    if report.failed and cache and isinstance(raised, VerdictError):
        name = re.sub(r"[^\w.-]+", "-", item.name, flags=re.ASCII)[:100].strip("-")
        digest = hashlib.sha256(ascii(item.nodeid).encode()).hexdigest()[:8]
        make_folder = getattr(cache, "mkdir", None) or cache.makedir  # its name in Ubuntu 22.04's pytest 6
        try:
            path = Path(make_folder("parity"), f"{name}-{digest}.png")
            raised.result.save_map(path)
            report.sections.append(("parity's map", str(path)))
        except (Error, OSError) as error:
            report.sections.append(("parity's map", f"There is none: {error}"))
