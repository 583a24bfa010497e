"""Ingest with the pair view open, over ingest without it, from one run.

    PYTHONPATH=tests:client/python /usr/bin/python3 tests/bench/dashboard.py

Run it on an idle machine. It needs chromium, chromium-driver and python3-selenium.
"""

import contextlib
import itertools
import multiprocessing
import statistics
import tempfile
import time

import numpy as np
import parity
from support.dashboard import Dashboard, chromium
from support.product import Daemon

SIZES = {"1080p": (1080, 1920, 3), "4K": (2160, 3840, 3)}
ROUNDS, SECONDS = 5, 3
PAIR_VIEW = ("/api/v1/jobs", "/api/v1/job?name=test", "/api/v1/verdict?ref=ref&test=test")


def ask_for_ever(dashboard, pause):
    while True:
        for path in PAIR_VIEW:
            dashboard.request(path)
        time.sleep(pause)


@contextlib.contextmanager
def clients(dashboard, count, pause):
    processes = [multiprocessing.Process(target=ask_for_ever, args=(dashboard, pause)) for _ in range(count)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.join()


@contextlib.contextmanager
def open_page(dashboard, browser):
    browser.get(f"{dashboard.url}&ref=ref&test=test")
    yield
    browser.get("about:blank")


def pushes_a_second(client, frames, viewers):
    with viewers:
        start = time.monotonic()
        for count in itertools.count(1):
            client.push("test", frames[count % len(frames)])
            if time.monotonic() - start > SECONDS:
                client.sync()
                return count / (time.monotonic() - start)


def measure(dashboard, client, browser, shape):
    rng = np.random.default_rng(1)
    frames = [rng.random(shape, np.float32) for _ in range(4)]
    for job, frame in itertools.product(("ref", "test"), frames):
        client.push(job, frame)
    rounds = []
    for _ in range(ROUNDS):
        alone = pushes_a_second(client, frames, contextlib.nullcontext())
        viewers = (clients(dashboard, 1, 0.5), clients(dashboard, 8, 0), open_page(dashboard, browser))
        rounds.append([pushes_a_second(client, frames, viewer) / alone for viewer in viewers])
    return [f"{statistics.median(r):.2f} ({min(r):.2f} to {max(r):.2f})" for r in zip(*rounds, strict=True)]


def main():
    print(
        "| size | one page's requests | 8 clients without a pause | the page in Chromium |\n|---|---|---|---|"
    )
    for name, shape in SIZES.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            Daemon(folder, "--no-state", "--http", "127.0.0.1:0") as daemon,
            parity.connect(daemon.socket) as client,
            chromium(f"{folder}/profile") as browser,
        ):
            print(
                "|", " | ".join([name, *measure(Dashboard(daemon), client, browser, shape)]), "|", flush=True
            )


if __name__ == "__main__":
    main()
