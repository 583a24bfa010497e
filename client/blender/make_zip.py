"""Makes the add-on's zip, with the parity package and libparity inside: make_zip.py LIBPARITY OUT.zip"""

import argparse
import zipfile
from pathlib import Path

CLIENT = Path(__file__).resolve().parent.parent
ADDON = Path("parity_blender")
PACKAGE = ADDON / "modules/parity"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    files = {PACKAGE / "libparity.so.0": args.library, ADDON / "LICENSE": CLIENT.parent / "LICENSE"}
    for inside, folder in ((ADDON, CLIENT / "blender" / ADDON), (PACKAGE, CLIENT / "python/parity")):
        files.update({inside / source.relative_to(folder): source for source in sorted(folder.rglob("*.py"))})
    with zipfile.ZipFile(args.out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, source in files.items():
            archive.write(source, name)


if __name__ == "__main__":
    main()
