"""Builds libparity from the project's sources and puts it in the package.

Apart from those sources, or with PARITY_SYSTEM_LIBRARY=1, the package uses the installed libparity instead.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent.parent.parent
SONAME = "libparity.so.0"
BUNDLE = (ROOT / "client/lib/meson.build").exists() and os.environ.get("PARITY_SYSTEM_LIBRARY") != "1"


def build_library(destination: Path) -> None:
    with tempfile.TemporaryDirectory() as build:
        try:
            subprocess.run(["meson", "setup", build, ROOT, "-Dtools=disabled", "-Ddebug=false"], check=True)
            subprocess.run(["meson", "compile", "-C", build], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SystemExit(
                f"cannot build libparity: {error}\nIt needs a C compiler, Meson, Ninja, pkg-config and "
                "msgpack-c (libmsgpack-dev). To use an installed libparity, set PARITY_SYSTEM_LIBRARY=1."
            ) from None
        shutil.copy(Path(build, "client/lib", SONAME), destination)


class BuildWithLibrary(build_py):  # type: ignore[misc]
    def run(self) -> None:
        super().run()
        if BUNDLE and not getattr(self, "editable_mode", False):
            build_library(Path(self.build_lib, "parity", SONAME))


class PlatformDistribution(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        """Gives a wheel that holds the library its platform's tag."""
        return BUNDLE


# Not build/ here, where one install's library would be found by the next.
with tempfile.TemporaryDirectory() as scratch:
    setup(
        cmdclass={"build_py": BuildWithLibrary},
        distclass=PlatformDistribution,
        options={"build": {"build_base": scratch}},
    )
