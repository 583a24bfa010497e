"""Timing, for the benchmarks."""

import statistics
import time


def median_seconds(runs, *actions):
    """Takes the actions in turn, so that a change in the machine's load reaches them all."""
    seconds = [[] for _ in actions]
    for _ in range(runs):
        for action, times in zip(actions, seconds, strict=True):
            start = time.perf_counter()
            action()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]
