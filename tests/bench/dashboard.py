"""Ingest with the pair view open or `watch` running, over ingest without it, from one run.

The pair view is the costliest: two pictures, a verdict and the difference of every pixel.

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
ROUNDS = 3
# The daemon rests for many times as long as a reply took, so a round must hold several rests.
SECONDS = {"1080p": 30, "4K": 60}
SHORT_SECONDS = 4
QUIET_SECONDS = 5  # after which the daemon owes no rest for the viewer before
QUESTION = "ref=ref&test=test"
PAIR_VIEW = [
    f"/api/v1/{route}" for route in ("jobs", "job?name=test", f"verdict?{QUESTION}", f"difference?{QUESTION}")
]


def ask_for_ever(dashboard):
    while True:
        for path in PAIR_VIEW:
            dashboard.request(path)


@contextlib.contextmanager
def clients(dashboard, count):
    processes = [multiprocessing.Process(target=ask_for_ever, args=(dashboard,)) for _ in range(count)]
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
    browser.get(f"{dashboard.url}&{QUESTION}")
    yield
    assert browser.find_element("id", "difference").is_displayed()
    browser.get("about:blank")


@contextlib.contextmanager
def watching(daemon):
    options = [f"--{name}={value}" for name, value in UNDECIDABLE.items()]
    words = [PARITYCTL, "watch", "ref", "test", "--socket", daemon.socket, *options]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        yield
        assert process.poll() is None
        process.terminate()


def measure(daemon, client, browser, frames, seconds):
    def rate_beside(viewer, duration):
        time.sleep(QUIET_SECONDS)
        with viewer:
            return pushes_a_second(client, frames, duration)

    dashboard, rounds = Dashboard(daemon), []
    for _ in range(ROUNDS):
        alone = rate_beside(contextlib.nullcontext(), SHORT_SECONDS)
        rates = [
            rate_beside(open_page(dashboard, browser), seconds),
            rate_beside(clients(dashboard, 8), seconds / 2),
            rate_beside(watching(daemon), SHORT_SECONDS),
        ]
        rounds.append([rate / alone for rate in rates])
    return [f"{statistics.median(r):.2f} ({min(r):.2f} to {max(r):.2f})" for r in zip(*rounds, strict=True)]


def main():
    table("size", "the page in Chromium", "8 clients without a pause", "`watch`")
    for name, shape in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chromium(f"{folder}/profile") as browser:
            daemon, frames = Daemon(folder, "--no-state", "--http", "127.0.0.1:0"), fresh_frames(shape)
            with pair_of_jobs(daemon, frames) as client:
                row(name, *measure(daemon, client, browser, frames, SECONDS[name]))


if __name__ == "__main__":
    main()
