"""How often a job is said to hold running averages: when it does, and when it does not.

PYTHONPATH=tests python3 tests/bench/running_averages.py [--trials 20] [SOURCE...]
"""

import argparse
import tempfile
import zlib
from pathlib import Path

import numpy as np
from reference.scenarios import NULL
from support.binding import parity
from support.picture_files import decode
from support.product import SHARED, Daemon
from support.state_file import without_trail

PUSHES = 32
LOOKS = (4, 8, 16, 32)
RENDERS = (2, 8)  # whose running averages take turns
CROPS = {
    "": np.s_[:, :],
    "16x16": np.s_[32:48, 40:56],
    "4x4": np.s_[43:47, 43:47],
    "1x1": np.s_[43:44, 43:44],
}


def simulated(name):
    _, sampler, truth, _ = NULL[name]
    return lambda rng, weights: [sampler(rng, truth, spp, 1).repeat(3, 2) for spp in weights]


def rendered(folder):
    """Its batches in a random order, averaged in groups where the weights grow."""
    frames = np.array([decode(path)[0] for path in sorted(folder.glob("*.exr"))])

    def draw(rng, weights):
        groups = np.split(frames[rng.permutation(len(frames))], np.cumsum(weights) // 4)
        return [group.mean(0) for group, spp in zip(groups, weights, strict=False) if 4 * len(group) == spp]

    return draw


def looks(client, frames, weights, scratch):
    """What the status says after each push, and then what a file of release 0.1.0 would."""
    said = []
    for frame, spp in zip(frames, weights, strict=False):
        client.push("job", frame.astype(np.float32), spp)
        said.append(client.status("job").running_averages)
    client.save("job", scratch)
    scratch.write_bytes(without_trail(scratch.read_bytes()))
    client.load("job", scratch, replace=True)
    stored = client.status("job").running_averages
    client.drop("job")
    return said, stored


def in_turns(batches, renders):
    """The running averages of that many renders, pass by pass."""
    return np.array([batches[k % renders : k + 1 : renders].mean(0) for k in range(len(batches))])


def measure(client, draw, rng, trials, scratch):
    equal, growing = [4] * PUSHES, [4 * (k + 1) for k in range(PUSHES)]
    counts = {crop: np.zeros(4 + len(LOOKS) + len(RENDERS), int) for crop in CROPS}
    for trial in range(trials):
        batches, heavier = np.array(draw(rng, equal)), np.array(draw(rng, growing))
        averages = in_turns(batches, 1)
        for name, crop in CROPS.items():
            part = (slice(None), *crop)
            honest = [
                looks(client, *job, scratch)[0] for job in ((batches[part], equal), (heavier[part], growing))
            ]
            said, stored = looks(client, averages[part], growing if trial % 2 else equal, scratch)
            found = [said[min(look, len(said)) - 1] for look in LOOKS]
            mixed = [looks(client, in_turns(batches, n)[part], equal, scratch)[0][-1] for n in RENDERS]
            by_history = stored and not trial % 2, stored and trial % 2
            counts[name] += [*map(any, honest), *found, *by_history, *mixed]
    return counts


def main():
    sets = {str(path.parent.relative_to(SHARED / "data")) for path in SHARED.glob("data/*/*/*/*15.exr")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("sources", nargs="*", default=[*NULL, *sorted(sets)])
    arguments = parser.parse_args()
    print(
        f"Of {arguments.trials} trials: honest ever flagged (equal, growing spp); running averages flagged at"
    )
    print(
        f"push {LOOKS}; and from the history alone at the end (equal, growing labels: half the trials each)"
    )
    print(f"and, of {RENDERS} renders in turns, at the end")
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(folder, "--no-state") as daemon,
        parity.connect(daemon.socket) as client,
    ):
        for name in arguments.sources:
            draw = simulated(name) if name in NULL else rendered(SHARED / "data" / name)
            rng = np.random.default_rng(zlib.crc32(name.encode()))
            counts = measure(client, draw, rng, arguments.trials, Path(folder) / "job.parity")
            print(f"{name:38}", *(f"{crop} {row}" for crop, row in counts.items()), flush=True)


if __name__ == "__main__":
    main()
