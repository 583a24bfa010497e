"""Ingest and query speed, as ratios from one run. See scripts/bench and docs/performance.md."""

import argparse
import functools
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import parity
from reference import block, sequential
from support.product import BUILD, Daemon, run
from support.release import TODAY, build_release

SIZES = {"256²": (256, 256), "1080p": (1920, 1080), "4K": (3840, 2160), "8K": (7680, 4320)}
PIXELS_A_ROUND = 200e6
ROUNDS = 5


def time_ingest(daemon, mode, size, count, clients=1, build=BUILD):
    return float(
        run(
            build / "tests/bench/time_ingest", mode, *size, count, clients, env=daemon.env, timeout=600
        ).stdout
    )


def medians(measures, count=ROUNDS):
    """Takes the measures in turn, so that a noisy moment falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(count)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def ingest_medians(daemon, modes, size, clients=1):
    frames = max(8, int(PIXELS_A_ROUND / (size[0] * size[1])))
    counts = [frames if mode in ("loop", "socket") else max(4, frames // clients) for mode in modes]
    return medians(
        [
            lambda pair=pair: time_ingest(daemon, pair[0], size, pair[1], clients)
            for pair in zip(modes, counts, strict=True)
        ]
    )


def private_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", status)[1])


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(seconds):
    return f"{1000 * seconds:.3g} ms"


def ingest(start_daemon):
    table(
        "size",
        "bare loop",
        "bare socket",
        "shared / loop",
        "drawn in place / loop",
        "inline / (loop + socket)",
        "shared, ns a pixel",
        "bytes a pixel",
    )
    for name, size in SIZES.items():
        with start_daemon() as daemon:
            pixels = size[0] * size[1]
            time_ingest(daemon, "shared", size, 4)  # the workers' stacks are no part of a job
            daemon.ctl("drop", "bench")
            before = private_bytes(daemon)
            time_ingest(daemon, "shared", size, 16)
            memory = (private_bytes(daemon) - before) / pixels
            loop, socket, shared, borrowed, inline = ingest_medians(
                daemon, ["loop", "socket", "shared", "borrowed", "inline"], size
            )
            ratios = shared / loop, borrowed / loop, inline / (loop + socket)
            row(
                name,
                ms(loop),
                ms(socket),
                *(f"{ratio:.2f}" for ratio in ratios),
                f"{1e9 * shared / pixels:.2f}",
                f"{memory:.1f}",
            )


def clients(start_daemon):
    table("clients, one 1080p job", "shared / loop", "inline / (loop + socket)")
    for count in (1, 4, 16, 64):
        with start_daemon() as daemon:
            loop, socket, shared, inline = ingest_medians(
                daemon, ["loop", "socket", "shared", "inline"], SIZES["1080p"], count
            )
            row(count, f"{shared / loop:.2f}", f"{inline / (loop + socket):.2f}")


def seconds_of(action, before=lambda: None):
    before()
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def against_numpy(start_daemon):
    table("1080p, from Python", "parity", "numpy", "times faster")
    width, height = SIZES["1080p"]
    rng = np.random.default_rng(1)
    frames = [rng.random((height, width, 3), np.float32) + np.float32(0.5) for _ in range(16)]
    grid = sequential.Grid(height, width)
    blocks = {job: block.Accumulator(height, width) for job in ("ref", "test")}
    sides = {job: sequential.Side(grid) for job in blocks}
    with start_daemon() as daemon, parity.connect(socket=str(daemon.socket)) as client:
        for number, frame in enumerate(frames):
            job = ("ref", "test")[number % 2]
            client.push(job, frame)
            blocks[job].add(frame)
            sides[job].add(frame)

        def push(job, some):
            for frame in some:
                client.push(job, frame)
            client.sync()

        def fresh_push():
            push("test", [rng.permutation(frames[0])])

        def numpy_push():
            for frame in frames:
                spare.add(frame)

        spare = block.Accumulator(height, width)
        contests = {
            "16 pushes": (lambda: seconds_of(lambda: push("spare", frames)), numpy_push),
            "block compare after a push": (
                lambda: seconds_of(lambda: client.compare("ref", "test"), fresh_push),
                lambda: block.compare(blocks["ref"].stats(), blocks["test"].stats()),
            ),
            "sequential compare after a push": (
                lambda: seconds_of(lambda: client.compare("ref", "test", method="sequential"), fresh_push),
                lambda: sequential.compare(grid, sides["ref"].estimate(), sides["test"].estimate()),
            ),
        }
        for name, (ours, theirs) in contests.items():
            fast, slow = medians([ours, lambda theirs=theirs: seconds_of(theirs)])
            row(name, ms(fast), ms(slow), f"{slow / fast:.1f}")


def layers(start_daemon):
    table("1080p, from Python", "channels", "a push", "for each channel / RGB")
    width, height = SIZES["1080p"]
    rng = np.random.default_rng(1)
    widths = {"RGB": [3], "13 passes": [3] * 13, "12 passes, 3 scalars": [3] * 12 + [1] * 3, "bands": [39]}
    frames = {
        name: {f"layer{i}": rng.random((height, width, n), np.float32) for i, n in enumerate(channels)}
        for name, channels in widths.items()
    }
    # As many bytes, so that no contestant's pixels stay in cache.
    turns = {name: [frame] for name, frame in frames.items()} | {"RGB": list(frames["13 passes"].values())}
    with start_daemon() as daemon, parity.connect(socket=str(daemon.socket)) as client:

        def push(name, rounds=6):
            job = f"job{list(widths).index(name)}"
            for frame in turns[name] * rounds:
                client.push(job, frame)
            client.sync()

        def steady_seconds(name):
            return seconds_of(lambda: push(name), lambda: push(name, 4)) / (6 * len(turns[name]))

        times = medians([lambda name=name: steady_seconds(name) for name in widths])
        for (name, channels), seconds in zip(widths.items(), times, strict=True):
            row(name, sum(channels), ms(seconds), f"{seconds / sum(channels) / (times[0] / 3):.2f}")


def release(start_daemon):
    table("RGB, today / the release", "shared", "drawn in place", "inline")
    with tempfile.TemporaryDirectory() as folder:
        versions = [TODAY, build_release(Path(folder), "-Dtests=enabled")]

        def seconds(version, mode, size):
            with start_daemon(wrapper=version.daemon_wrapper()) as daemon:
                frames = int(PIXELS_A_ROUND / 2 / (size[0] * size[1]))
                return time_ingest(daemon, mode, size, frames, build=version.build)

        for name in ("256²", "1080p", "4K"):
            pairs = [
                medians([functools.partial(seconds, version, mode, SIZES[name]) for version in versions], 21)
                for mode in ("shared", "borrowed", "inline")
            ]
            row(name, *(f"{today / then:.2f}" for today, then in pairs))


def latency(start_daemon):
    table("status, 99th percentile", "idle", "beside 8K pushes", "ratio")
    with start_daemon() as daemon:
        idle, busy = medians(
            [lambda count=count: time_ingest(daemon, "latency", SIZES["8K"], 2000, count) for count in (0, 1)]
        )
        row("another job", ms(idle), ms(busy), f"{busy / idle:.1f}")


def main():
    parts = {part.__name__: part for part in (ingest, clients, against_numpy, layers, release, latency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    names = parser.parse_args().parts
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, numpy {np.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            parts[name](functools.partial(Daemon, folder, "--no-state"))


if __name__ == "__main__":
    main()
