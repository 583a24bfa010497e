"""Makes the bundle: the parity package with all that it needs to run wherever it is put.

    python3 client/python/building/bundle.py BUILD PACKAGE

or `make_bundle(BUILD, PACKAGE)`. BUILD is a Meson build folder in which libparity, parityd and parityctl are
built; it is only read. PACKAGE is the folder to make, and is named parity if it is to be imported:

    *.py, libparity.so.0
    bin/         parityd and parityctl
    lib/         the shared libraries that those need, but for glibc's
    licences/    parity's and those libraries'

It needs ldd, strip and patchelf. The bundle runs on the building machine's glibc or a later one. It holds no
links, and parity._library.find_program gives the programs back the executable bits that a zip lost.
"""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

from licences import copy_licences

SOURCE = Path(__file__).resolve().parent.parent / "parity"
ROOT = SOURCE.parent.parent.parent
LIBRARY = Path("client/lib/libparity.so.0")
PROGRAMS = (Path("daemon/parityd"), Path("client/ctl/parityctl"))
GLIBC = re.compile(r"ld[-\d].*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl)\.so\.\d+")


def copy_modules(package: Path) -> None:
    """Only Python's files, so that nothing left over in the checkout is taken along."""
    for source in [*SOURCE.rglob("*.py"), SOURCE / "py.typed"]:
        copy = package / source.relative_to(SOURCE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)


def needed_libraries(binary: Path) -> dict[str, Path]:
    """Each name that the loader looks for, directly or not, and the file that it finds here."""
    listing = subprocess.run(["ldd", binary], check=True, stdout=subprocess.PIPE, text=True).stdout
    if missing := re.findall(r"(\S+) => not found", listing):
        raise FileNotFoundError(f"{binary} needs {', '.join(missing)}, which the loader cannot find")
    found = re.findall(r"^\s*([^\s/]+) => (.+) \(0x\w+\)$", listing, flags=re.MULTILINE)
    return {name: Path(path) for name, path in found if not GLIBC.fullmatch(name)}


def _copy_binary(source: Path, copy: Path, search: str) -> None:
    subprocess.run(["strip", "--strip-unneeded", "-o", copy, source], check=True)
    copy.chmod(0o755)
    # RPATH, unlike RUNPATH, outranks an LD_LIBRARY_PATH that names a renderer's own OpenEXR, and serves the
    # libraries' needs too. It is in the file, so the commands that parityctl runs inherit nothing.
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", search, copy], check=True)


def make_bundle(build: Path, package: Path) -> None:
    for folder in ("bin", "lib", "licences"):
        (package / folder).mkdir(parents=True)
    copy_modules(package)
    _copy_binary(build / LIBRARY, package / LIBRARY.name, "$ORIGIN/lib")
    libraries = needed_libraries(build / LIBRARY)
    for program in PROGRAMS:
        _copy_binary(build / program, package / "bin" / program.name, "$ORIGIN/../lib")
        libraries |= needed_libraries(build / program)
    for name, source in libraries.items():
        shutil.copyfile(source, package / "lib" / name)
        subprocess.run(["patchelf", "--remove-rpath", package / "lib" / name], check=True)
    shutil.copyfile(ROOT / "LICENSE", package / "licences/parity.txt")
    shutil.copyfile(ROOT / "daemon/http/page/vendor/uPlot.LICENSE.txt", package / "licences/uPlot.txt")
    copy_licences(libraries, package / "licences")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("package", type=Path)
    args = parser.parse_args()
    try:
        make_bundle(args.build, args.package)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"cannot bundle parity: {error}") from None


if __name__ == "__main__":
    main()
