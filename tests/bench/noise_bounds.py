"""How often the bounds on noise and efficiency hold, and when `seed_blind` is raised.

PYTHONPATH=tests python3 tests/bench/noise_bounds.py [TRIALS]
"""

import collections
import itertools
import sys

import numpy as np
from support.binding import parity
from support.noise_trials import RENDERERS, corpus_scenes, frames_in, simulated_coverage, split_coverage
from support.product import SHARED
from support.renders import start_again

ALWAYS_FAIL = {"z": 1e-3}  # since only a fail is searched


def print_simulated(client, trials):
    counts = (4, 8, 32)
    print("| renderer |", " | ".join(f"{count} batches" for count in counts), "|")
    for name in RENDERERS:
        rows = [simulated_coverage(client, name, count, trials) for count in counts]
        cells = (
            f"{whole:.0%} / {part:.0%} / {timed:.0%}, ×{reach:.2f}" for whole, part, timed, reach in rows
        )
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


def print_split(client, scenes, trials):
    """The batches of `sample_offset` depend on each other."""
    sets = [
        frames_in(scene / name)
        for scene, truths in scenes.items()
        for name, truth in truths.items()
        if truth == "same" and name != "sample_offset"
    ]
    for count in (4, 8, 16):
        held, reach = np.transpose([split_coverage(client, frames, count, trials) for frames in sets])
        print(
            f"{len(sets)} real sets, {count} batches: {held.mean():.1%} held,",
            f"and {held.min():.0%} in the worst;",
            f"×{reach.min():.2f} to ×{reach.max():.2f}, median ×{np.median(reach):.2f}",
            flush=True,
        )


def print_seed_blind(client, scenes):
    """Every two sets of a scene, after every batch from the fourth."""
    looks, warned = collections.Counter(), collections.Counter()
    for scene, truths in scenes.items():
        start_again(client)
        sets = {name: frames_in(scene / name) for name in truths}
        for number in range(max(map(len, sets.values()))):
            live = [name for name in sets if number < len(sets[name])]
            for name in live:
                client.push(name, sets[name][number], 16)
            for pair in itertools.combinations(live if number >= 3 else [], 2):
                kind = min((truths[name] for name in pair), key=["seed-blind", "different", "same"].index)
                looks[kind] += 1
                warned[kind] += "seed_blind" in client.compare(*pair, **ALWAYS_FAIL).warning_codes
    for kind, count in looks.items():
        print(f"seed_blind in {warned[kind]} of {count} looks at {kind} sets")


def main(trials=400):
    with parity.private_daemon() as socket, parity.connect(socket) as client:
        print_simulated(client, int(trials))
        if SHARED.is_dir():
            print_split(client, corpus_scenes(SHARED), int(trials) // 4)
            print_seed_blind(client, corpus_scenes(SHARED))


if __name__ == "__main__":
    main(*sys.argv[1:])
