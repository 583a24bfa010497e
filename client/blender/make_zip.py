"""Makes one zip that is both the extension and the older add-on, with all of parity inside."""

import argparse
import platform
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python/building"))

from bundle import ROOT, make_bundle  # noqa: E402

ADDON = "parity_blender"
BLENDERS_MACHINES = {"x86_64": "x64", "aarch64": "arm64"}


def gather(build: Path, folder: Path) -> None:
    shutil.copytree(HERE / ADDON, folder, ignore=shutil.ignore_patterns("__pycache__", "*.pyi"))
    for source in (ROOT / "LICENSE", HERE / "push_batches.py"):
        shutil.copy(source, folder)
    make_bundle(build, folder / "modules/parity")
    # So that Blender refuses it on a machine that cannot run its programs.
    manifest, machine = folder / "blender_manifest.toml", platform.machine()
    manifest.write_text(
        f'platforms = ["linux-{BLENDERS_MACHINES.get(machine, machine)}"]\n{manifest.read_text()}'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a Meson build folder")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        gather(args.build, Path(top, ADDON))
        with zipfile.ZipFile(args.out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for source in sorted(Path(top).rglob("*")):
                archive.write(source, source.relative_to(top))


if __name__ == "__main__":
    main()
