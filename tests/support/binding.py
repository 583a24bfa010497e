"""The checkout's Python package, on this build's library and daemon."""

import functools
import os
import re
import sys

import pytest

from support.product import LIBPARITY, PARITYCTL, PARITYD, ROOT, run

PACKAGE_PATH = ROOT / "client/python"
sys.path.insert(0, str(PACKAGE_PATH))
os.environ.update(PARITY_LIBRARY=str(LIBPARITY), PARITYD=str(PARITYD), PARITYCTL=str(PARITYCTL))

import parity  # noqa: E402, F401


@functools.cache
def sanitized():
    return LIBPARITY.exists() and re.search(rb"__[at]san_init", LIBPARITY.read_bytes()) is not None


def preload_environment():
    """What lets a new Python load an AddressSanitizer build of libparity, or None if nothing can."""
    runtime = re.search(r"=> (\S*asan\S*)", run("ldd", LIBPARITY).stdout)
    # Python itself leaks by design.
    return runtime and {"LD_PRELOAD": runtime[1], "ASAN_OPTIONS": "detect_leaks=0"}


needs_library = pytest.mark.skipif(
    sanitized() and "san" not in os.environ.get("LD_PRELOAD", ""),
    reason="a sanitized libparity loads only with its runtime preloaded; test_python_sanitized.py does that",
)
needs_plain_build = pytest.mark.skipif(sanitized(), reason="needs a build without sanitizers")


@pytest.fixture(name="client")
def client_fixture(daemon):
    """In a module that imports this, `client` is the package's."""
    with parity.connect(daemon.socket) as connected:
        yield connected
