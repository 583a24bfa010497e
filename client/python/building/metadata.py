"""What pip is told about the package."""

import ctypes
import os
import re
import shutil
from pathlib import Path

from bundle import LIBRARY, ROOT

HAS_SOURCES = (ROOT / "client/lib/meson.build").exists()

FIELDS = """\
Metadata-Version: 2.4
Name: parity
Version: {version}
Summary: Do two Monte Carlo renderers converge to the same picture?
License-Expression: MIT
Classifier: Framework :: Pytest
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Requires-Python: >=3.10
Requires-Dist: numpy>=1.21
"""
ENTRY_POINTS = "[pytest11]\nparity.pytest_plugin = parity.pytest_plugin\n"


def _installed_version() -> str:
    try:
        ask = ctypes.CDLL(os.environ.get("PARITY_LIBRARY") or LIBRARY.name).parity_version
    except OSError as error:
        raise SystemExit(f"cannot load libparity: {error}; install it, or set PARITY_LIBRARY to it") from None
    ask.restype = ctypes.c_char_p
    return str(ask().decode())


def version() -> str:
    """meson.build states it. A copy of client/python alone has that of the libparity that it is to use."""
    if not HAS_SOURCES:
        return _installed_version()
    return str(re.findall(r"\bversion: '(.+?)'", (ROOT / "meson.build").read_text("utf-8"))[0])


def release_name() -> str:
    return f"parity-{version()}"


def core_metadata() -> str:
    return FIELDS.format(version=version()) + ("License-File: LICENSE\n" if HAS_SOURCES else "")


def write_dist_info(parent: Path) -> Path:
    folder = parent / f"{release_name()}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(core_metadata())
    (folder / "entry_points.txt").write_text(ENTRY_POINTS)
    if HAS_SOURCES:
        (folder / "licenses").mkdir()
        shutil.copyfile(ROOT / "LICENSE", folder / "licenses/LICENSE")
    return folder
