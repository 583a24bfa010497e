"""Verdicts on real renders, looking after every batch: in file order, and over random reorderings.

PYTHONPATH=tests python3 tests/bench/reorderings.py DATA [--trials 100] [--truth same] [--method sequential]

DATA holds corpora, each with a truth.tsv. A set is judged against its scene's baseline, and the baseline's
halves against each other.
"""

import argparse
import csv
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from bench.calibration import in_runs, judge, summary
from support.picture_files import decode


@cache
def frames_in(folder):
    return np.array([decode(path)[0] for path in sorted(folder.glob("*.exr"))])


def sets_in(data, truth):
    """Each set's folder and spp."""
    for table in sorted(data.glob("*/truth.tsv")):
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
            if row["truth"] == truth:
                yield table.parent / row["scene"] / row["variant"], int(row["spp"])


def sides_of(folder, order):
    ref = order(frames_in(folder.parent / "baseline"))
    return np.split(ref, 2) if folder.name == "baseline" else (ref, order(frames_in(folder)))


def letters_of(folder, spp, method, orders):
    """By batch and order."""
    ref, test = (
        np.stack(side, 1) for side in zip(*(sides_of(folder, order) for order in orders), strict=True)
    )
    return judge(((spp, pair) for pair in zip(ref, test, strict=False)), test.shape[1:], [method])[..., 0]


def first_verdict(folder, spp, method):
    """In file order: its letter and its batch."""
    letters = letters_of(folder, spp, method, [np.asarray])[:, 0]
    return next(((letter, k) for k, letter in enumerate(letters, 1) if letter != "u"), ("u", len(letters)))


def reordered(folder, spp, method, trials):
    rng = np.random.default_rng(zlib.crc32(folder.name.encode()))
    return np.concatenate(
        [letters_of(folder, spp, method, [rng.permutation] * n) for n in in_runs(trials)], 1
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--truth", default="same")
    parser.add_argument("--method", default="sequential")
    arguments = parser.parse_args()
    print(f"| set | first verdict | of {arguments.trials}: ever fail / ever pass / median first fail |")
    for folder, spp in sets_in(arguments.data, arguments.truth):
        letter, batch = first_verdict(folder, spp, arguments.method)
        found = summary(reordered(folder, spp, arguments.method, arguments.trials))
        print(f"| {folder.relative_to(arguments.data)} | {letter} {batch} | {found} |", flush=True)


if __name__ == "__main__":
    main()
