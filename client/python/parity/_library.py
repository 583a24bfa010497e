"""Finds and loads libparity, and turns its error codes into exceptions."""

import ctypes
import functools
import operator
import os
import shutil
import warnings
from pathlib import Path
from typing import Any

from . import _abi, errors

SONAME = "libparity.so.0"
PACKAGE = Path(__file__).resolve().parent

StrPath = str | os.PathLike[str]


def built_in_checkout(relative: str) -> Path | None:
    """A file of the build/ beside this package, when it runs from the project's checkout."""
    built = PACKAGE.parent.parent.parent / "build" / relative
    return built if PACKAGE.parts[-3:-1] == ("client", "python") and built.exists() else None


def _bundled_program(name: str, missing: type[errors.Error]) -> Path | None:
    if not (PACKAGE / "bin" / name).exists():
        return None
    # Unpacking a zip may lose the executable bits. Both get theirs, as parityctl starts its own parityd.
    for program in (PACKAGE / "bin").iterdir():
        try:
            if not os.access(program, os.X_OK):
                program.chmod(0o755)
        except OSError as error:
            raise missing(f"cannot make {program} executable: {error.strerror}") from None
    return PACKAGE / "bin" / name


def find_program(relative: str, missing: type[errors.Error]) -> str:
    """Such as "daemon/parityd": $PARITYD, else the package's own, the checkout's build or the PATH's."""
    name = Path(relative).name
    program = (
        os.environ.get(name.upper()) or _bundled_program(name, missing) or built_in_checkout(relative) or name
    )
    if found := shutil.which(program):
        return os.path.abspath(found)
    raise missing(
        f"cannot find {program}; install parity, or set {name.upper()} to the {name} that you built"
    )


def _locate() -> str:
    bundled = PACKAGE / SONAME
    ours = bundled if bundled.exists() else built_in_checkout(f"client/lib/{SONAME}")
    return os.environ.get("PARITY_LIBRARY") or str(ours or SONAME)


def _raise_on_error(code: Any, *_: Any) -> Any:
    if code:
        kind = errors.BY_NAME.get(library().parity_error_name(code).decode(), errors.Error)
        raise kind(library().parity_last_error().decode(errors="replace"))


@functools.cache
def library() -> ctypes.CDLL:
    """Loaded at first use, so that importing the package, as pytest does for its plugin, cannot fail."""
    try:
        loaded = ctypes.CDLL(_locate())
        for name, arguments in _abi.CHECKED.items():
            function = getattr(loaded, name)
            function.argtypes, function.errcheck = arguments, _raise_on_error
        for name, (result, arguments) in _abi.UNCHECKED.items():
            function = getattr(loaded, name)
            function.argtypes, function.restype = arguments, result
    except (OSError, AttributeError) as error:
        raise errors.LibraryError(
            f"cannot load libparity: {error}; build or install parity, or set PARITY_LIBRARY to its {SONAME}"
        ) from None
    return loaded


def library_version() -> str:
    """The version of the libparity in use, such as "0.1.0"."""
    return str(library().parity_version().decode())


def pass_on_warning() -> None:
    """For a public method that has just pushed: the warning is its caller's."""
    if message := library().parity_take_warning():
        warnings.warn(message.decode(errors="replace"), errors.RunningWarning, stacklevel=3)


def text(value: StrPath) -> bytes:
    """A name or path for C, where a NUL would silently cut it short."""
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise errors.InvalidError(f"{value!r} holds a NUL character")
    return encoded


def optional_text(value: StrPath | None) -> bytes | None:
    return None if value is None else text(value)


def unsigned(name: str, value: int, bits: int = 32) -> int:
    """A count for C, which ctypes would silently wrap."""
    whole = operator.index(value)
    if not 0 <= whole < 1 << bits:
        raise errors.InvalidError(f"{name} must be from 0 to 2^{bits} - 1, not {value}")
    return whole
