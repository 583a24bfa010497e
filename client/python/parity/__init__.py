"""Streams a renderer's output to parityd, and asks whether it is right.

    with parity.connect() as client:
        client.push("job42", frame, spp=4)
        print(client.compare("ref", "job42"))

parity.testing has assertions for tests.
"""

from ._library import library_version
from .assemblers import Film, Tiles
from .client import Client, connect
from .daemon import private_daemon
from .errors import (
    ConnectError,
    Error,
    ExistsError,
    FileError,
    FormatError,
    InvalidError,
    LibraryError,
    LimitError,
    LostError,
    MismatchError,
    NoJobError,
    NonFiniteError,
    OutOfMemoryError,
    ProtocolError,
    RunningWarning,
    SealedError,
    TimedOutError,
    TooFewError,
    VersionError,
)
from .question import Options
from .results import Counters, LayerStatus, Picture, Result, Status, Verdict

__all__ = [
    "Client",
    "ConnectError",
    "Counters",
    "Error",
    "ExistsError",
    "FileError",
    "Film",
    "FormatError",
    "InvalidError",
    "LayerStatus",
    "LibraryError",
    "LimitError",
    "LostError",
    "MismatchError",
    "NoJobError",
    "NonFiniteError",
    "Options",
    "OutOfMemoryError",
    "Picture",
    "RunningWarning",
    "ProtocolError",
    "Result",
    "SealedError",
    "Status",
    "Tiles",
    "TimedOutError",
    "TooFewError",
    "Verdict",
    "VersionError",
    "connect",
    "library_version",
    "private_daemon",
]
