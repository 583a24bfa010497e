"""pip's build backend (PEP 517 and 660), for the checkout and for client/python alike.

A wheel holds the bundle, or with PARITY_SYSTEM_LIBRARY=1 only the modules. The config setting build-dir
names a Meson build folder to use and keep. It needs no other package, so an isolated build downloads nothing.
"""

import base64
import contextlib
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bundle import PROGRAMS, ROOT, SOURCE, copy_modules, make_bundle
from metadata import HAS_SOURCES, core_metadata, release_name, write_dist_info

Settings = dict[str, str] | None

LAUNCHER = "client/python/launcher"
ONLY_PROGRAMS = ("-Dtools=enabled", "-Dtests=disabled", "-Dman=disabled", "-Ddebug=false")
SDIST = "LICENSE README.md environment.yml meson.build meson_options.txt pyproject.toml pytest.ini"
SDIST += " client completions daemon docs man packaging proto scripts src systemd tests"
WITHOUT_BUILDING = "To use a parity that is already installed on this system, set PARITY_SYSTEM_LIBRARY=1."


def _builds() -> bool:
    if os.environ.get("PARITY_SYSTEM_LIBRARY") == "1":
        return False
    if not HAS_SOURCES:
        raise SystemExit(
            f"cannot build libparity, parityd and parityctl: {SOURCE.parent} is apart from their sources.\n"
            f"Install from a whole checkout of parity, its git URL, an sdist or a wheel.\n{WITHOUT_BUILDING}"
        )
    return True


@contextlib.contextmanager
def _failure_explained(*tools: str) -> Iterator[None]:
    try:
        if missing := [tool for tool in tools if not shutil.which(tool)]:
            raise FileNotFoundError(f"the PATH has no {' or '.join(missing)}")
        yield
    except (OSError, subprocess.CalledProcessError) as error:
        listed = re.findall(r"^build: *(.*)", (ROOT / "scripts/packages.txt").read_text(), flags=re.MULTILINE)
        raise SystemExit(
            f"cannot build libparity, parityd and parityctl: {error}\n"
            "They need these packages of Debian and Ubuntu, or your system's equivalents:\n"
            f"    sudo apt install {' '.join(listed)}\n{WITHOUT_BUILDING}"
        ) from None


def _compile(build: Path, *options: str) -> None:
    environment = dict(os.environ)
    # Meson is written in Python, and pip's isolation would hide its modules from it.
    if "pip-build-env-" in environment.get("PYTHONPATH", ""):
        del environment["PYTHONPATH"]
        environment.pop("PYTHONNOUSERSITE", None)
    if not (build / "build.ninja").exists():
        subprocess.run(["meson", "setup", build, ROOT, *options], check=True, env=environment)
    subprocess.run(["meson", "compile", "-C", build], check=True, env=environment)


def _scripts_folder(contents: Path) -> Path:
    folder = contents / f"{release_name()}.data/scripts"
    folder.mkdir(parents=True)
    return folder


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def _pack(contents: Path, folder: str, native: bool) -> str:
    """ctypes ties the package to a platform, but to no version of Python."""
    tag = "py3-none-" + (re.sub(r"\W", "_", sysconfig.get_platform()) if native else "any")
    info = write_dist_info(contents)
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: parity\nRoot-Is-Purelib: {str(not native).lower()}\nTag: {tag}\n"
    )
    files = {str(path.relative_to(contents)): path for path in sorted(contents.rglob("*")) if path.is_file()}
    record = "".join(_record_line(name, path.read_bytes()) for name, path in files.items())
    wheel = Path(folder, f"{release_name()}-{tag}.whl")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in files.items():
            archive.write(path, name)
        (info / "RECORD").write_text(f"{record}{info.name}/RECORD,,\n")
        archive.write(info / "RECORD", f"{info.name}/RECORD")
    return wheel.name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    _builds()
    return write_dist_info(Path(metadata_directory)).name


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        contents = Path(scratch, "contents")
        if not _builds():
            copy_modules(contents / "parity")
            return _pack(contents, wheel_directory, native=False)
        build = ROOT / (config_settings or {}).get("build-dir", Path(scratch, "build"))
        with _failure_explained("meson", "patchelf", "strip"):
            _compile(build, *ONLY_PROGRAMS)
            make_bundle(build, contents / "parity")
        scripts = _scripts_folder(contents)
        for program in PROGRAMS:
            shutil.copy(build / LAUNCHER, scripts / program.name)
        return _pack(contents, wheel_directory, native=True)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """The package and the programs stay in the checkout, and follow its build/."""
    with tempfile.TemporaryDirectory() as scratch:
        contents, builds = Path(scratch), _builds()
        (contents / "parity.pth").write_bytes(bytes(SOURCE.parent) + b"\n")
        if builds:
            with _failure_explained("meson"):
                _compile(ROOT / "build", "-Dtools=enabled")
                for program in PROGRAMS:
                    (ROOT / "build" / program).stat()  # an older build/ may be without the tools
            scripts = _scripts_folder(contents)
            for program in PROGRAMS:
                built = shlex.quote(str(ROOT / "build" / program))
                (scripts / program.name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {built} "$@"\n'))
                (scripts / program.name).chmod(0o755)
        return _pack(contents, wheel_directory, native=builds)


def _as_source(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    left_over = re.fullmatch(r"\..*|__pycache__|.*\.egg-info|dist|build", Path(member.name).name)
    return None if left_over else member


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    if not HAS_SOURCES:
        raise SystemExit("an sdist is made from a whole checkout of parity")
    sdist = Path(sdist_directory, f"{release_name()}.tar.gz")
    with tarfile.open(sdist, "w:gz", dereference=True) as archive:
        for name in SDIST.split():
            archive.add(ROOT / name, f"{release_name()}/{name}", filter=_as_source)
        fields = core_metadata().encode()
        member = tarfile.TarInfo(f"{release_name()}/PKG-INFO")
        member.size, member.mtime = len(fields), int(time.time())
        archive.addfile(member, io.BytesIO(fields))
    return sdist.name
