"""False alarms and wrong passes of the C, on simulated renderers, looking after each of 32 batches.

PYTHONPATH=tests python3 tests/bench/calibration.py [--trials 600] [--methods block,sequential] [SCENARIO...]
"""

import argparse
import copy
import subprocess
import tempfile
import zlib

import numpy as np
from reference import scenarios
from reference.scenarios import BIAS, FLAT, NULL, SCENE, N, biased, blurred, case, path, quiet, shared, square
from support.product import BUILD

BATCHES = 32
TRIALS_AT_ONCE = 20
METHODS = ("sequential", "paired")

# One firefly of `unseen` in the brightest pixel (its mean x energy x N^2 / rate), as a single sample of 4.
UNSEEN_SAMPLE = 4 * SCENE.max() * 0.02 * N * N / 0.1

# Just past what a pass allows: 1% overall, 4% in a 32x32 cell, 16% in an 8x8 one, 0.1% for a furnace.
# Differences are relative to the brighter side, so a darker test is at the edge exactly.
OUTSIDE = {
    **scenarios.OUTSIDE,
    "overall": case(path, biased(path, 1 - 0.0101)),
    "overall_denoised": case(blurred(7), biased(blurred(7), 1 - 0.0101)),
    "overall_shared": case(quiet, biased(shared(0.005), 1 - 0.0101), spp=lambda k: 16),
    "cell32": case(path, biased(path, 1 - 0.0404 * square(32, 64, 32)), FLAT),
    "cell8": case(path, biased(path, 1 - 0.1616 * square(48, 72, 8)), FLAT),
    "furnace_overall": case(None, biased(path, 1 - 0.00101), FLAT, lambda k: 1024),
}
FAR_OUTSIDE = {  # at 1.5 times the tolerance
    "far_overall": case(path, biased(path, 1 - 0.015)),
    "far_cell8": case(path, biased(path, 1 - 0.24 * square(48, 72, 8)), FLAT),
    "far_extra_5": case(quiet, scenarios.extra(0.015, 5)),
    "far_extra_1": case(quiet, scenarios.extra(0.015, 1)),
    "far_extra_pareto": case(quiet, scenarios.extra(0.015, 500, 1.5)),
}
# One estimator on both sides, as the regression method requires.
TWICE = {
    f"{name}_twice": case(copy.copy(test), test, truth, spp) for name, (_, test, truth, spp) in NULL.items()
}
NULLS = {**NULL, "unseen_declared": NULL["unseen"]}
GROUPS = {"NULL": NULLS, "TWICE": TWICE, "OUTSIDE": {**OUTSIDE, **FAR_OUTSIDE}, "BIAS": BIAS}
SCENARIOS = {name: scenario for group in GROUPS.values() for name, scenario in group.items()}


def judge(batches, shape, methods, furnace=False, max_sample=0):
    """The letters p, f and u by batch, trial and method.

    A batch is its spp and each side's frames, of the shape (trials, height, width, channels).
    """
    trials, height, width, channels = shape
    words = [width, height, channels, trials, "furnace" if furnace else "compare", max_sample, *methods]
    command = [str(word) for word in (BUILD / "tests/bench/judge_stream", *words)]
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as process:
            for spp, sides in batches:
                process.stdin.write(np.uint64(spp).tobytes())
                for frames in sides:
                    process.stdin.write(frames.astype(np.float32).tobytes())
        assert process.returncode == 0
        output.seek(0)
        return np.array([list(line) for line in output.read().decode().split()]).reshape(
            -1, trials, len(methods)
        )


def run_trials(name, trials, methods, rng):
    ref, test, truth, spp = SCENARIOS[name]
    batches = (
        (
            spp(k),
            [sampler(rng, truth, spp(k), trials).transpose(2, 0, 1) for sampler in filter(None, (ref, test))],
        )
        for k in range(BATCHES)
    )
    return judge(
        batches, (trials, N, N, 1), methods, not ref, UNSEEN_SAMPLE if name == "unseen_declared" else 0
    )


def in_runs(trials):
    return [min(TRIALS_AT_ONCE, trials - done) for done in range(0, trials, TRIALS_AT_ONCE)]


def verdicts(name, trials, methods=METHODS):
    """For each method, an array of p, f and u by batch and trial. The seed is the scenario's name."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    letters = np.concatenate([run_trials(name, count, methods, rng) for count in in_runs(trials)], axis=1)
    return {method: letters[..., place] for place, method in enumerate(methods)}


def ever(letters, verdict):
    """The number of trials that gave the verdict at any look."""
    return int((letters == verdict).any(0).sum())


def median_first(letters, verdict):
    seen = letters == verdict
    first = np.median(np.where(seen.any(0), seen.argmax(0) + 1, np.inf))
    return f"{first:g}" if np.isfinite(first) else "-"


def summary(letters):
    return f"{ever(letters, 'f')} / {ever(letters, 'p')} / {median_first(letters, 'f')}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=600)
    parser.add_argument("--methods", type=lambda text: text.split(","), default=METHODS)
    parser.add_argument("scenarios", nargs="*", default=list(GROUPS), help=f"or groups: {', '.join(GROUPS)}")
    arguments = parser.parse_args()
    print(f"Of {arguments.trials} trials: ever fail / ever pass / median batch of the first fail")
    print("| scenario | " + " | ".join(arguments.methods) + " |")
    for word in arguments.scenarios:
        for name in GROUPS.get(word, [word]):
            found = verdicts(name, arguments.trials, arguments.methods).values()
            print(f"| `{name}` | " + " | ".join(map(summary, found)) + " |", flush=True)


if __name__ == "__main__":
    main()
