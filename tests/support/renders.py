"""Feeds the Python client with simulated or real batches."""

import numpy as np


def batches(seed, truth, spp=16):
    """Without end. Each averages spp exponential samples of mean `truth`."""
    rng = np.random.default_rng(seed)
    while True:
        yield truth * rng.gamma(spp, 1 / spp, truth.shape)


def feed(client, count, spp=16, paired=False, **jobs):
    """Pushes up to `count` batches to each job."""
    for job, frames in jobs.items():
        for index, frame in zip(range(count), frames, strict=False):
            client.push(job, frame, spp, pair_index=index if paired else None)
    client.sync()


def looks(client, most, spp, jobs, **options):
    """The answers after each batch, up to the first verdict."""
    jobs, answers = {job: iter(frames) for job, frames in jobs.items()}, []
    while len(answers) < most and (not answers or answers[-1].verdict == "undecided"):
        feed(client, 1, spp, **jobs)
        answers.append(client.compare("ref", "test", **{"method": "sequential", **options}))
    return answers


def start_again(client):
    for status in client.jobs():
        client.drop(status.job)
