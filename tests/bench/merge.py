"""Merges 16 shards and 96, and measures what a 4K shard costs.

    /usr/bin/python3 tests/bench/merge.py [--runs N] [--folder DIR]

Needs 3 GB of disk. Exits 1 if the time or the memory grows faster than it should.
"""

import argparse
import array
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.product import PARITYCTL

FEW, MANY = 16, 96  # both fill every fold
MOST_TIME_RATIO, MOST_MEMORY_RATIO = 1.2 * MANY / FEW, 1.05
SHARDS_AT_4K = 2, 5


def measure(*words):
    """Wall seconds, CPU seconds and peak megabytes. This script stays small: a child inherits its peak."""
    start = time.perf_counter()
    process = subprocess.Popen([PARITYCTL, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, words
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def medians(samples):
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def make_shards(out, count, width, height):
    """Each gets one frame of its own, from a file. Returns a shard's median costs."""
    out.mkdir()
    frame, costs = out / "frame.pfm", []
    for index in range(count):
        rng = random.Random(index)
        row = array.array("f", (rng.random() for _ in range(3 * width))).tobytes()
        with frame.open("wb") as file:
            file.writelines([f"PF\n{width} {height}\n-1\n".encode(), *height * [row]])
        push = ("sh", "-c", '"$0" push "$PARITY_JOB" "$1" --spp 1', PARITYCTL, frame)
        costs.append(measure("shard", "--index", index, "--shards", count, "--out", out, "--", *push))
    return medians(costs)


def merge_costs(out, counts, runs):
    """Alternates the counts, so that a busy spell touches them all."""
    rounds = []
    for _ in range(runs):
        rounds.append([])
        for count in counts:
            for index in range(max(counts)):  # shards past the count would draw a warning
                name, hidden = out / f"shard-{index:04}.parity", out / f"hidden-{index}"
                source, target = (hidden, name) if index < count else (name, hidden)
                if source.exists():
                    source.rename(target)
            rounds[-1].append(measure("gather", "--shards", count, "--out", out))
    costs = [medians(samples) for samples in zip(*rounds, strict=True)]
    for count, (wall, cpu, peak) in zip(counts, costs, strict=True):
        print(f"  merging {count:3}: {wall:6.2f} s, {cpu:6.2f} s of CPU, peak {peak:6.1f} MB")
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--folder", help="on the file system to measure (default: the temporary one)")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        print("960x540")
        make_shards(Path(folder) / "out", MANY, 960, 540)
        few, many = merge_costs(Path(folder) / "out", (FEW, MANY), args.runs)
    wall, cpu, memory = (large / small for small, large in zip(few, many, strict=True))
    print(
        f"  {MANY} over {FEW}: {wall:.1f} times the time ({cpu:.1f} the CPU), {memory:.3f} times the memory"
    )

    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        print("3840x2160")
        out = Path(folder) / "out"
        seconds, _, peak = make_shards(out, max(SHARDS_AT_4K), 3840, 2160)
        size = (out / "shard-0000.parity").stat().st_size / 1e6
        print(f"  a shard of one frame: {seconds:.2f} s, peak {peak:.0f} MB, a file of {size:.0f} MB")
        few, many = merge_costs(out, SHARDS_AT_4K, args.runs)
    further = (many[0] - few[0]) / (max(SHARDS_AT_4K) - min(SHARDS_AT_4K))
    print(f"  each further shard: {further:.2f} s")
    return wall > MOST_TIME_RATIO or memory > MOST_MEMORY_RATIO


if __name__ == "__main__":
    sys.exit(main())
