"""Renderers whose variance is known, and how often a comparison's bounds hold it."""

import csv

import numpy as np

from support.picture_files import decode
from support.renders import start_again

SHAPE, GREY = (32, 48, 3), (32, 48, 1)
PLAIN_VARIANCE = 1 / 16
REGION = (5, 3, 30, 22)
NO_FAIL = {"z": 1e6}  # so that no time goes into causes


def independent(rng):
    return rng.gamma(16, 1 / 16, GREY)


def with_fireflies(chance, size):
    def render(rng):
        return independent(rng) + size * (rng.random(GREY) < chance)

    return render, PLAIN_VARIANCE + size**2 * chance * (1 - chance)


# Each makes a batch, and has the variance of its pixels.
RENDERERS = {
    "independent": (independent, PLAIN_VARIANCE),
    "lognormal": (lambda rng: rng.lognormal(0, 1, GREY), np.e * (np.e - 1)),
    "fireflies": with_fireflies(1e-3, 20),
    "rare_fireflies": with_fireflies(1e-4, 60),
    "shared_tiles": (
        lambda rng: independent(rng) + np.kron(rng.normal(0, 0.5, (2, 3, 1)), np.ones((16, 16, 1))),
        PLAIN_VARIANCE + 0.25,
    ),
    "shared_gain": (lambda rng: rng.normal(1, 0.2) + rng.normal(0, 0.15, GREY), 0.2**2 + 0.15**2),
    "uneven_batches": (lambda rng: rng.normal(1, np.sqrt(rng.gamma(4, 1 / 64)), GREY), PLAIN_VARIANCE),
}


def simulated_coverage(client, name, batches, trials):
    """Against `independent`, with times that jitter by 20%. The shares of trials whose bounds hold the noise,
    the noise in a region, and the efficiency; then the noise's median upper bound over its estimate."""
    render, variance = RENDERERS[name]
    rng, ratio, rows = np.random.default_rng([batches, *name.encode()]), variance / PLAIN_VARIANCE, []
    for _ in range(trials):
        start_again(client)
        for job, make, seconds in [("ref", independent, 3), ("test", render, 1)] * batches:
            client.push(job, make(rng) * np.ones(SHAPE), 16, seconds=seconds * rng.lognormal(0, 0.2))
        whole = client.compare("ref", "test", **NO_FAIL)
        part = client.compare("ref", "test", region=REGION, **NO_FAIL)
        rows.append(
            [
                *(one.sample_noise_lower <= ratio**0.5 <= one.sample_noise_upper for one in (whole, part)),
                whole.efficiency_lower <= 3 / ratio <= whole.efficiency_upper,
                whole.sample_noise_upper / whole.sample_noise,
            ]
        )
    return *np.mean(rows, axis=0)[:3], np.nanmedian(np.array(rows)[:, 3])


def split_coverage(client, frames, batches, trials):
    """Of two random parts of one set: the share whose bounds hold 1, and the same median."""
    rng, results = np.random.default_rng(batches), []
    for _ in range(trials):
        start_again(client)
        for place, index in enumerate(rng.permutation(len(frames))[: 2 * batches]):
            client.push(("ref", "test")[place % 2], frames[index], 16)
        results.append(client.compare("ref", "test", **NO_FAIL))
    return (
        np.mean([result.sample_noise_lower <= 1 <= result.sample_noise_upper for result in results]),
        np.median([result.sample_noise_upper / result.sample_noise for result in results]),
    )


def corpus_scenes(shared):
    """Each scene's folder, and the truth of each of its sets."""
    scenes = {}
    for corpus in (shared / "data" / name for name in ("pbrt", "cycles", "cycles-detail")):
        for row in csv.DictReader((corpus / "truth.tsv").read_text().splitlines(), delimiter="\t"):
            if row["scene"] != "furnace":
                scenes.setdefault(corpus / row["scene"], {})[row["variant"]] = row["truth"]
    return scenes


def frames_in(folder):
    return [decode(path)[0] for path in sorted(folder.iterdir())]
