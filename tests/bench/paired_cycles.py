#!/usr/bin/python3
"""Paired mode on same-seed Cycles renders of the Cornell scene (96x64, 16 spp a batch).

A run pushes one batch a side and asks, again and again. The first table does so with parityctl, in the order
rendered. The second does so through the Python package, on seeded random subsets of the rendered seeds.
Subsets overlap, so they show how the verdict varies but are not independent trials; the disjoint ones are.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.binding import parity  # noqa: E402
from support.blender import make_cornell  # noqa: E402
from support.product import ctl, ctl_json  # noqa: E402

CHANGED = ("light_0.3pct", "albedo_5pct")
UNCHANGED = ("baseline", "sobol", "no_light_sampling")
OTHER_SEEDS = "baseline, other seeds"  # declared paired, but sharing no noise
TOLERANCES = (0.01, 0.005, 0.002, 0.001)


def batch_files(folder, count):
    """Each variant's files. Those that the folder lacks are rendered."""
    files = {name: [folder / name / f"{i:03d}.exr" for i in range(count)] for name in CHANGED + UNCHANGED}
    if missing := [name for name, paths in files.items() if not paths[-1].exists()]:
        print(f"rendering {count} batches each of {', '.join(missing)}", file=sys.stderr)
        make_cornell(folder, *missing, batches=count)
    return files


def first(verdicts, wanted):
    return verdicts.index(wanted) + 1 if wanted in verdicts else None


def in_rendered_order(socket, name, ref_files, test_files):
    """The first fail, and for each tolerance the pass that came before it, if any."""
    jobs, verdicts = (f"ref-{name}", f"test-{name}"), {tolerance: [] for tolerance in TOLERANCES}
    for files in zip(ref_files, test_files, strict=True):
        for job, file in zip(jobs, files, strict=True):
            ctl("push", job, file, "--paired", "--socket", socket)
        for tolerance, seen in verdicts.items():
            flags = ("--method", "sequential", "--paired", "--tolerance", tolerance, "--socket", socket)
            seen.append(ctl_json("compare", *jobs, *flags, expect=None)["verdict"])
        if seen[-1] == "fail":
            break
    passes = {tolerance: first(seen, "pass") for tolerance, seen in verdicts.items()}
    return {"fail": first(seen, "fail"), "pass": passes}


def read_frames(client, socket, files):
    """The daemon is the EXR reader: a job of one batch has that batch for its mean."""
    frames = []
    for file in files:
        ctl("push", "reading", file, "--socket", socket)
        frames.append(client.picture("reading").mean.astype(np.float32))
        client.drop("reading")
    return np.array(frames)


def watch(client, ref_frames, test_frames, tolerances):
    """The first fail, looking on past any pass, and the first pass at each tolerance."""
    fail, passes = None, dict.fromkeys(tolerances)
    for index, frames in enumerate(zip(ref_frames, test_frames, strict=True)):
        for job, frame in zip(("ref", "test"), frames, strict=True):
            client.push(job, frame, 16, pair_index=index)
        for tolerance in tolerances:
            verdict = client.compare(
                "ref", "test", method="sequential", paired=True, tolerance=tolerance
            ).verdict
            if verdict == "pass" and not passes[tolerance]:
                passes[tolerance] = index + 1
        if verdict == "fail":
            fail = index + 1
            break
    client.drop("ref")
    client.drop("test")
    return fail, passes


def over_subsets(client, frames, name, subsets):
    tolerances = TOLERANCES if name in CHANGED else TOLERANCES[:1]
    runs = []
    for chosen in subsets:
        # One half of the seeds against the other, so that no frame is on both sides.
        half = len(frames["baseline"]) // 2
        ref, test = (chosen % half, chosen % half + half) if name == OTHER_SEEDS else (chosen, chosen)
        runs.append(watch(client, frames["baseline"][ref], frames[name][test], tolerances))
    passes = {tolerance: [run[1][tolerance] for run in runs] for tolerance in tolerances}
    return {"fail": [run[0] for run in runs], "pass": passes}


def measure(files, looks, trials):
    report = {"rendered": {}, "random": {}, "disjoint": {}}
    with parity.private_daemon() as socket, parity.connect(socket) as client:
        frames = {name: read_frames(client, socket, paths) for name, paths in files.items()}
        frames[OTHER_SEEDS] = frames["baseline"]
        for name in CHANGED:
            report["rendered"][name] = in_rendered_order(
                socket, name, files["baseline"][:looks], files[name][:looks]
            )
        for name in frames:
            pool = len(frames[name]) // (2 if name == OTHER_SEEDS else 1)
            rng = np.random.default_rng(0)
            random = [rng.permutation(pool)[:looks] for _ in range(trials)]
            disjoint = np.arange(pool - pool % looks).reshape(-1, looks)
            report["random"][name] = over_subsets(client, frames, name, random)
            report["disjoint"][name] = over_subsets(client, frames, name, disjoint)
    return report


def spread(batches):
    found = [batch for batch in batches if batch]
    where = f" at {min(found)}/{np.median(found):g}/{max(found)}" if found else ""
    return f"{len(found)} of {len(batches)}{where}"


def print_report(report):
    print("In the order rendered: the batch of the first fail, and of a pass before it at each tolerance")
    print(f"  {'':24}{'fail':>6}" + "".join(f"{tolerance:>8.1%}" for tolerance in TOLERANCES))
    for name, run in report["rendered"].items():
        print(
            f"  {name:24}{run['fail'] or '-':>6}" + "".join(f"{at or '-':>8}" for at in run["pass"].values())
        )
    for kind in ("random", "disjoint"):
        print(f"\nOn {kind} subsets: runs with that verdict, at the least/median/greatest batch")
        for name, runs in report[kind].items():
            print(f"  {name:24}{'fail' if name in CHANGED else 'false alarm':24}{spread(runs['fail'])}")
            for tolerance, batches in runs["pass"].items():
                print(f"  {'':24}{f'pass first, at {tolerance:.1%}':24}{spread(batches)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=256, help="batches to render of each variant")
    parser.add_argument("--looks", type=int, default=32, help="batches in a run")
    parser.add_argument("--trials", type=int, default=400, help="random subsets for each variant")
    parser.add_argument("--renders", type=Path, help="keep the renders in this folder, and use them again")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.seeds < 2 * args.looks:
        parser.error("--seeds must be at least twice --looks")
    with tempfile.TemporaryDirectory() as scratch:
        report = measure(batch_files(args.renders or Path(scratch), args.seeds), args.looks, args.trials)
    if args.json:
        print(json.dumps(report))
    else:
        print_report(report)


if __name__ == "__main__":
    main()
