"""pytest fixtures. Installing the package registers them; from a checkout, add `-p parity.pytest_plugin`."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from .client import Client, connect
from .daemon import private_daemon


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
