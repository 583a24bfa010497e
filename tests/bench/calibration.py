"""False alarms and wrong passes of the C, on simulated renderers, looking after each of 32 batches.

PYTHONPATH=tests python3 tests/bench/calibration.py [--trials 600] [SCENARIO...]
"""

import argparse
import subprocess
import tempfile
import zlib

import numpy as np
from reference.scenarios import BIAS, FLAT, NULL, SCENE, N, biased, blurred, case, path, quiet, shared, square
from support.product import BUILD

BATCHES = 32
TRIALS_AT_ONCE = 20
METHODS = ("block", "sequential", "paired")

# One firefly of `unseen` in the brightest pixel (its mean x energy x N^2 / rate), as a single sample of 4.
UNSEEN_SAMPLE = 4 * SCENE.max() * 0.02 * N * N / 0.1

# Just past what a pass allows: 1% overall, 4% in a 32x32 cell, 16% in an 8x8 one, 0.1% for a furnace.
# Differences are relative to the brighter side, so a darker test is at the edge exactly.
OUTSIDE = {
    "overall": case(path, biased(path, 1 - 0.0101)),
    "overall_denoised": case(blurred(7), biased(blurred(7), 1 - 0.0101)),
    "overall_shared": case(quiet, biased(shared(0.005), 1 - 0.0101), spp=lambda k: 16),
    "cell32": case(path, biased(path, 1 - 0.0404 * square(32, 64, 32)), FLAT),
    "cell8": case(path, biased(path, 1 - 0.1616 * square(48, 72, 8)), FLAT),
    "furnace_overall": case(None, biased(path, 1 - 0.00101), FLAT, lambda k: 1024),
}
SCENARIOS = {**NULL, "unseen_declared": NULL["unseen"], **BIAS, **OUTSIDE}
NULLS = [*NULL, "unseen_declared"]


def run_trials(name, trials, rng):
    ref, test, truth, spp = SCENARIOS[name]
    largest = UNSEEN_SAMPLE if name == "unseen_declared" else 0
    command = [BUILD / "tests/bench/judge_stream", N, trials, "compare" if ref else "furnace", largest]
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=output) as judge:
            for batch in range(BATCHES):
                judge.stdin.write(np.uint64(spp(batch)).tobytes())
                for sampler in filter(None, (ref, test)):
                    frames = sampler(rng, truth, spp(batch), trials)
                    judge.stdin.write(frames.astype(np.float32).transpose(2, 0, 1).tobytes())
        assert judge.returncode == 0
        output.seek(0)
        return np.array([list(line) for line in output.read().decode().split()]).reshape(BATCHES, trials, 3)


def verdicts(name, trials):
    """For each method, an array of p, f and u by batch and trial. The seed is the scenario's name."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    counts = [min(TRIALS_AT_ONCE, trials - done) for done in range(0, trials, TRIALS_AT_ONCE)]
    letters = np.concatenate([run_trials(name, count, rng) for count in counts], axis=1)
    return {method: letters[..., place] for place, method in enumerate(METHODS)}


def ever(letters, verdict):
    """The number of trials that gave the verdict at any look."""
    return int((letters == verdict).any(0).sum())


def median_first(letters, verdict):
    seen = letters == verdict
    first = np.median(np.where(seen.any(0), seen.argmax(0) + 1, np.inf))
    return f"{first:g}" if np.isfinite(first) else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=600)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    arguments = parser.parse_args()
    print(f"Of {arguments.trials} trials: ever fail / ever pass / median batch of the first fail")
    print("| scenario | truth | " + " | ".join(METHODS) + " |\n|---|---|---|---|---|")
    for name in arguments.scenarios:
        truth = "equal" if name in NULLS else "just outside" if name in OUTSIDE else "biased"
        cells = [
            f"{ever(letters, 'f')} / {ever(letters, 'p')} / {median_first(letters, 'f')}"
            if SCENARIOS[name][0] or method != "paired"
            else "n/a"
            for method, letters in verdicts(name, arguments.trials).items()
        ]
        print(f"| {name} | {truth} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
