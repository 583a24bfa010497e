"""Ingest with the pair view open or `watch` running, over ingest without it, from one run.

    PYTHONPATH=tests:client/python /usr/bin/python3 tests/bench/dashboard.py

Run it on an idle machine. It needs chromium, chromium-driver and python3-selenium.
"""

import contextlib
import multiprocessing
import statistics
import subprocess
import tempfile
import time

from speed import UNDECIDABLE, fresh_frames, pair_of_jobs, pushes_a_second, row, table
from support.browsers import chromium
from support.dashboard import Dashboard
from support.product import PARITYCTL, Daemon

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


@contextlib.contextmanager
def watching(daemon):
    options = [f"--{name}={value}" for name, value in UNDECIDABLE.items()]
    words = [PARITYCTL, "watch", "ref", "test", "--socket", daemon.socket, *options]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        yield
        assert process.poll() is None
        process.terminate()


def measure(daemon, client, browser, frames):
    def rate_beside(viewer):
        with viewer:
            return pushes_a_second(client, frames, SECONDS)

    dashboard, rounds = Dashboard(daemon), []
    for _ in range(ROUNDS):
        alone = rate_beside(contextlib.nullcontext())
        viewers = (
            clients(dashboard, 1, 0.5),
            clients(dashboard, 8, 0),
            open_page(dashboard, browser),
            watching(daemon),
        )
        rounds.append([rate_beside(viewer) / alone for viewer in viewers])
    return [f"{statistics.median(r):.2f} ({min(r):.2f} to {max(r):.2f})" for r in zip(*rounds, strict=True)]


def main():
    table("size", "one page's requests", "8 clients without a pause", "the page in Chromium", "`watch`")
    for name, shape in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chromium(f"{folder}/profile") as browser:
            daemon, frames = Daemon(folder, "--no-state", "--http", "127.0.0.1:0"), fresh_frames(shape)
            with pair_of_jobs(daemon, frames) as client:
                row(name, *measure(daemon, client, browser, frames))


if __name__ == "__main__":
    main()
