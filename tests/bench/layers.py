"""False alarms between two equal renderers of 39 channels. See docs/calibration.md."""

import argparse
import tempfile

import numpy as np
from support.binding import parity
from support.product import Daemon

HEIGHT, WIDTH = 32, 48
SPP = 16
Y, X = np.mgrid[:HEIGHT, :WIDTH]
SHADING = (0.5 * np.exp(np.sin(X / 7) + 0.7 * np.cos(Y / 5)))[..., None]
COVERAGE = np.clip(12 - np.hypot(X - 24, Y - 16), 0, 1)
NORMALS = np.dstack([np.sin((X - 23.5) / 9), np.sin((Y - 15.5) / 9), np.full(X.shape, 0.5)])


def light(rng, channels=3):
    return SHADING * rng.gamma(SPP, 1 / SPP, (HEIGHT, WIDTH, channels))


def sparse(rng):
    """One sample in 50 finds the light."""
    return SHADING * rng.binomial(SPP, 0.02, (HEIGHT, WIDTH, 1)) * rng.gamma(2, 0.5, (HEIGHT, WIDTH, 3))


def bands(rng):
    return {"bands": light(rng, 39)}


def passes(rng):
    """Like Cycles': light, sparse light, signed normals, an alpha with noise at its edge alone, and black."""
    parts = {f"dense{i}": light(rng) for i in range(4)} | {f"sparse{i}": sparse(rng) for i in range(3)}
    return {
        "Combined": sum(parts.values()),
        **parts,
        **{f"normal{i}": NORMALS + rng.normal(0, 0.05, NORMALS.shape) for i in range(2)},
        **{f"black{i}": np.zeros(NORMALS.shape) for i in range(2)},
        **{f"alpha{i}": rng.binomial(SPP, COVERAGE) / SPP for i in range(3)},
    }


SCENARIOS = {"bands": bands, "passes": passes}


def false_alarms(client, scenario, trials, batches=16):
    """Of the block method at the last batch, and of the sequential one at any."""
    rng = np.random.default_rng(list(scenario.encode()))
    counts = {"block": 0, "sequential": 0}
    for _ in range(trials):
        looks = set()
        for _ in range(batches):
            for job in ("ref", "test"):
                client.push(job, SCENARIOS[scenario](rng), spp=SPP)
            looks.add(client.compare("ref", "test", method="sequential").verdict)
        counts["sequential"] += "fail" in looks
        counts["block"] += client.compare("ref", "test").verdict == "fail"
        client.drop("ref")
        client.drop("test")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=600)
    trials = parser.parse_args().trials
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(folder, "--no-state") as daemon,
        parity.connect(socket=str(daemon.socket)) as client,
    ):
        for scenario in SCENARIOS:
            print(scenario, f"of {trials}:", false_alarms(client, scenario, trials), flush=True)


if __name__ == "__main__":
    main()
