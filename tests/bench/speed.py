"""Ingest and query speed, as ratios from one run. See scripts/bench and docs/performance.md."""

import argparse
import contextlib
import functools
import itertools
import os
import re
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import parity
from reference import block, patterns, sequential
from support.product import BUILD, Daemon, run
from support.release import TODAY, release_to_time
from support.state_file import lattice_pixels

SIZES = {"256²": (256, 256), "1080p": (1920, 1080), "4K": (3840, 2160), "8K": (7680, 4320)}
FULL_HD = (1080, 1920, 3)
UNDECIDABLE = {"method": "sequential", "tolerance": 1e-6, "alpha": 1e-9}  # so no answer is cut short


@dataclass
class Plan:
    sizes: list[str]
    rounds: int
    pixels_a_round: float
    seconds_a_round: float


FULL, QUICK = Plan(list(SIZES), 5, 200e6, 3), Plan(["1080p"], 3, 100e6, 2)


def time_ingest(daemon, mode, size, count, clients=1, build=BUILD):
    return float(
        run(
            build / "tests/bench/time_ingest", mode, *size, count, clients, env=daemon.env, timeout=600
        ).stdout
    )


def medians(measures, count):
    """Takes the measures in turn, so that a noisy moment falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(count)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def ingest_medians(plan, daemon, modes, size, clients=1):
    frames = max(8, int(plan.pixels_a_round / (size[0] * size[1])))
    counts = [frames if mode in ("loop", "socket") else max(4, frames // clients) for mode in modes]
    return medians(
        [
            lambda pair=pair: time_ingest(daemon, pair[0], size, pair[1], clients)
            for pair in zip(modes, counts, strict=True)
        ],
        plan.rounds,
    )


def private_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", status)[1])


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(seconds):
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def ingest(plan, start_daemon):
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
    for name in plan.sizes:
        size = SIZES[name]
        with start_daemon() as daemon:
            pixels = size[0] * size[1]
            time_ingest(daemon, "shared", size, 4)  # the workers' stacks are no part of a job
            daemon.ctl("drop", "bench")
            before = private_bytes(daemon)
            time_ingest(daemon, "shared", size, 16)
            memory = (private_bytes(daemon) - before) / pixels
            loop, socket, shared, borrowed, inline = ingest_medians(
                plan, daemon, ["loop", "socket", "shared", "borrowed", "inline"], size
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


def clients(plan, start_daemon):
    table("clients, one 1080p job", "shared / loop", "inline / (loop + socket)")
    for count in (1, 4, 16, 64):
        with start_daemon() as daemon:
            loop, socket, shared, inline = ingest_medians(
                plan, daemon, ["loop", "socket", "shared", "inline"], SIZES["1080p"], count
            )
            row(count, f"{shared / loop:.2f}", f"{inline / (loop + socket):.2f}")


def seconds_of(action, before=lambda: None):
    before()
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def fresh_frames(shape):
    """Independent ones without end, at no cost: windows on one long run of noise."""
    rng, values = np.random.default_rng(1), np.prod(shape)
    noise = rng.random(4 * values, np.float32) + np.float32(0.5)
    while True:
        yield noise[rng.integers(3 * values) :][:values].reshape(shape)


def push_some(client, job, frames, count):
    for frame in itertools.islice(frames, count):
        client.push(job, frame)
    client.sync()


def pushes_a_second(client, frames, seconds, after_each=lambda: None):
    start = time.monotonic()
    for count, frame in enumerate(frames, 1):
        client.push("test", frame)
        after_each()
        if time.monotonic() - start > seconds:
            client.sync()
            return count / (time.monotonic() - start)


@contextlib.contextmanager
def pair_of_jobs(daemon, frames):
    """A client of a daemon whose jobs `ref` and `test` have every fold filled."""
    with daemon, parity.connect(daemon.socket) as client:
        for job in ("ref", "test"):
            push_some(client, job, frames, patterns.FOLDS)
        yield client


def compare_seconds(client, frames, **options):
    return seconds_of(
        lambda: client.compare("ref", "test", **options), lambda: push_some(client, "test", frames, 1)
    )


def attached(plan, start_daemon):
    table("1080p, from Python", "pushes a second", "with a question attached", "ratio")
    daemon, frames = start_daemon(), fresh_frames(FULL_HD)
    with pair_of_jobs(daemon, frames) as plain, parity.connect(daemon.socket) as asking:
        asking.attach("test", ref="ref", **UNDECIDABLE)
        push_some(asking, "test", frames, 12)
        alone, asked = medians(
            [
                lambda: pushes_a_second(plain, frames, plan.seconds_a_round),
                lambda: pushes_a_second(
                    asking, frames, plan.seconds_a_round, lambda: asking.decision("test")
                ),
            ],
            plan.rounds,
        )
        assert asking.decision("test") == "undecided"
        row("sequential", f"{alone:.0f}", f"{asked:.0f}", f"{asked / alone:.2f}")


def numpy_seconds(frames):
    """Of 16 pushes, and of each method's compare. What parity does at ingest is no part of a compare."""
    height, width, _ = FULL_HD
    grid, points = sequential.Grid(height, width), lattice_pixels(width, height)
    batches = [list(itertools.islice(frames, patterns.FOLDS)) for _ in range(2)]
    blocks, sides = (
        [block.Accumulator(height, width) for _ in batches],
        [sequential.Side(grid) for _ in batches],
    )
    pushing = min(seconds_of(lambda i=i: list(map(blocks[i].add, batches[i]))) for i in range(2))
    for side, its in zip(sides, batches, strict=True):
        for frame in its:
            side.add(frame)
    lattices = [[frame[points] for frame in its] for its in batches]
    folding = seconds_of(lambda: [(patterns.fold(its), patterns.block_brightness(its)) for its in lattices])
    return (
        pushing,
        seconds_of(lambda: block.compare(*(side.stats() for side in blocks))),
        seconds_of(lambda: sequential.compare(grid, *(side.estimate() for side in sides)))
        + seconds_of(lambda: patterns.clarities(*lattices))
        - folding,
    )


def against_numpy(plan, start_daemon):
    table("1080p, from Python", "parity", "numpy", "times faster")
    frames = fresh_frames(FULL_HD)
    with pair_of_jobs(start_daemon(), frames) as client:
        contests = {
            "16 pushes": lambda: seconds_of(lambda: push_some(client, "test", frames, 16)),
            "block compare after a push": lambda: compare_seconds(client, frames),
            "sequential compare after a push": lambda: compare_seconds(client, frames, **UNDECIDABLE),
        }
        ours = medians(contests.values(), 5)
    for name, fast, slow in zip(contests, ours, numpy_seconds(frames), strict=True):
        row(name, ms(fast), ms(slow), f"{slow / fast:.1f}")


def layers(plan, start_daemon):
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

        def push(name, rounds):
            job = f"job{list(widths).index(name)}"
            for frame in turns[name] * rounds:
                client.push(job, frame)
            client.sync()

        def steady_seconds(name):
            pushes = plan.rounds + 1
            return seconds_of(lambda: push(name, pushes)) / (pushes * len(turns[name]))

        for name in widths:
            push(name, patterns.FOLDS if plan is FULL else 4)
        times = medians([lambda name=name: steady_seconds(name) for name in widths], plan.rounds)
        for (name, channels), seconds in zip(widths.items(), times, strict=True):
            row(name, sum(channels), ms(seconds), f"{seconds / sum(channels) / (times[0] / 3):.2f}")


def release_compare(plan, start_daemon):
    table("1080p, from Python", "today", "the release", "ratio")
    frames, wrapper = fresh_frames(FULL_HD), release_to_time().daemon_wrapper()
    with (
        tempfile.TemporaryDirectory() as folder,
        pair_of_jobs(start_daemon(), frames) as new,
        pair_of_jobs(Daemon(folder, "--no-state", wrapper=wrapper), frames) as old,
    ):
        today, then = medians(
            [functools.partial(compare_seconds, client, frames) for client in (new, old)], 51
        )
        row("block compare after a push", ms(today), ms(then), f"{today / then:.2f}")


def release(plan, start_daemon):
    table("RGB, today / the release", "shared", "drawn in place", "inline")
    versions = [TODAY, release_to_time("tests/bench/time_ingest")]

    def seconds(version, mode, size):
        with start_daemon(wrapper=version.daemon_wrapper()) as daemon:
            frames = int(plan.pixels_a_round / 2 / (size[0] * size[1]))
            return time_ingest(daemon, mode, size, frames, build=version.build)

    for name in plan.sizes[:3]:
        pairs = [
            medians(
                [functools.partial(seconds, version, mode, SIZES[name]) for version in versions],
                2 * plan.rounds + 1,
            )
            for mode in ("shared", "borrowed", "inline")
        ]
        row(name, *(f"{today / then:.2f}" for today, then in pairs))


def latency(plan, start_daemon):
    table("status, 99th percentile", "idle", "beside 8K pushes", "ratio")
    with start_daemon() as daemon:
        idle, busy = medians(
            [
                lambda count=count: time_ingest(daemon, "latency", SIZES["8K"], 2000, count)
                for count in (0, 1)
            ],
            plan.rounds,
        )
        row("another job", ms(idle), ms(busy), f"{busy / idle:.1f}")


def main():
    quick_parts = (ingest, attached, against_numpy, release_compare, layers)
    parts = {part.__name__: part for part in (*quick_parts, clients, release, latency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="1080p alone, in fewer and shorter rounds")
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, numpy {np.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        for part in [parts[name] for name in args.parts] or (quick_parts if args.quick else parts.values()):
            part(QUICK if args.quick else FULL, functools.partial(Daemon, folder, "--no-state"))


if __name__ == "__main__":
    main()
