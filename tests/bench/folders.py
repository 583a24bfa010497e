"""Times `parityctl compare a/ b/` on 1080p EXRs, against only reading them with OpenImageIO.

    /usr/bin/python3 tests/bench/folders.py [--files N] [--runs N]

Needs python3-openimageio. Exits 1 if a ratio misses its target.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import OpenImageIO as oiio

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.pictures import noisy_frames
from support.product import ctl
from support.timing import median_seconds

MOST_OF_READING = 1.1
KINDS = [("half", "zip"), ("half", "piz"), ("float", "zip"), ("float", "none")]


def write_side(folder, seed, count, kind, compression):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(noisy_frames(seed, count, shape=(1080, 1920, 3))):
        picture = oiio.ImageBuf(frame)
        picture.specmod().attribute("compression", compression)
        assert picture.write(str(folder / f"{number}.exr"), kind), picture.geterror()


def read_all(folder):
    for path in folder.glob("*/*.exr"):
        source = oiio.ImageInput.open(str(path))
        assert source.read_image("float") is not None
        source.close()


def measure(folder, kind, compression, arguments):
    for seed, side in enumerate("ab"):
        write_side(folder / side, seed, arguments.files, kind, compression)
    os.sync()
    ours, theirs = median_seconds(
        arguments.runs, lambda: ctl("compare", "a/", "b/", cwd=folder), lambda: read_all(folder)
    )
    print(f"| {kind}, {compression} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |", flush=True)
    return ours / theirs <= MOST_OF_READING


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=16, help="in each folder")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    oiio.attribute("threads", cores)
    oiio.attribute("exr_threads", cores)
    print(f"Median wall times on {cores} cores. The target is a ratio of at most {MOST_OF_READING}.\n")
    print("| files | the whole command | OpenImageIO's reading | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        met = [measure(Path(folder), *kind, arguments) for kind in KINDS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
