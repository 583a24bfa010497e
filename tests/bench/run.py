"""What `parityctl run` adds to a renderer's time, and its efficiency against a direct measurement.

See docs/performance.md.
"""

import json
import os
import resource
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from support.pictures import noisy_frames
from support.product import TRACER, ctl, run

BATCHES, ROUNDS, EFFICIENCY_BATCHES = 8, 3, 48
ENDLESS = ("--tolerance", "1e-7", "--alpha", "1e-9", "--json")


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def a_second_of_work(threads):
    command = f"{TRACER} --size 128x128 --batches 1 --threads {threads} --out /dev/null --spp "
    return command + str(round(32 / min(seconds(lambda: run("sh", "-c", command + "32")) for _ in range(3))))


def write_frames(folder, width, height):
    for side in (0, 1):
        for batch, frame in enumerate(noisy_frames(side, BATCHES, shape=(height, width, 3))):
            assert oiio.ImageBuf(frame).write(str(folder / f"{side}-{batch}.exr"))


def overhead(folder, threads):
    """Each command traces for a second, and then copies a float EXR with ZIP compression into place."""
    work = a_second_of_work(threads)
    ref, test = (f"{work}; cp {folder}/{side}-{{batch}}.exr {{output}}" for side in (0, 1))
    both = f"{ref}; {test}".format(batch="$batch", output=folder / "out.exr")
    loop = f"for batch in $(seq 0 {BATCHES - 1}); do {both}; done"
    flags = ("--ref-command", ref, "--command", test, "--max-batches", BATCHES, *ENDLESS)
    times = [
        (seconds(lambda: run("sh", "-c", loop)), seconds(lambda: ctl("run", *flags, expect=3)))
        for _ in range(ROUNDS)
    ]
    return times[0][0] / (2 * BATCHES), statistics.median(ours / alone for alone, ours in times)


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def direct_efficiency(commands, output):
    frames, cpu = ([], []), [0.0, 0.0]
    for seed in range(EFFICIENCY_BATCHES):
        for side, command in enumerate(commands):
            before = cpu_of_children()
            run("sh", "-c", command.format(seed=2 * seed + side, output=output))
            cpu[side] += cpu_of_children() - before
            frames[side].append(np.frombuffer(output.read_bytes().split(b"\n", 3)[3], "<f4").astype(float))
    ref, test = (np.var(frames[side], axis=0, ddof=1).mean() * cpu[side] for side in (0, 1))
    return ref / test


def print_efficiencies(folder):
    print("\n| scene | `run` | measured directly | ratio |\n|---|---|---|---|")
    for scene in ("box", "furnace"):
        common = (
            f"{TRACER} --scene {scene} --size 64x48 --batches 1 --spp 32 --seed {{seed}} --out {{output}}"
        )
        ref, test = f"{common} --integrator bsdf", f"{common} --integrator nee"
        flags = ("--ref-command", ref, "--command", test, "--max-batches", EFFICIENCY_BATCHES, *ENDLESS)
        result = json.loads(ctl("run", *flags, expect=3).stdout)
        ours, lower, upper = (result[f"efficiency{end}"] for end in ("", "_lower", "_upper"))
        direct = direct_efficiency((ref, test), folder / "direct.pfm")
        print(f"| {scene} | {ours:.3g} ({lower:.3g} to {upper:.3g}) | {direct:.3g} | {ours / direct:.2f} |")


def main():
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_efficiencies(folder)
        print("\n| picture | the renderer's threads | a batch | `run` / a shell loop |\n|---|---|---|---|")
        for width, height in ((640, 360), (1920, 1080)):
            write_frames(folder, width, height)
            for threads in (1, os.cpu_count()):
                each, ratio = overhead(folder, threads)
                print(f"| {width}x{height} | {threads} | {each:.2f} s | {ratio:.3f} |", flush=True)


if __name__ == "__main__":
    main()
