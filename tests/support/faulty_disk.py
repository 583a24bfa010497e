"""Runs a program on tests/faults/faulty_disk.c, which explains the settings."""

import os

from support.product import BUILD


def faulty_disk(folder, trace, step, kind, named_only=False, signal=0):
    """What to add to the program's environment."""
    return {
        "LD_PRELOAD": str(BUILD / "tests/faults/libfaulty_disk.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "FAULT_STATE": str(folder.resolve()),
        "FAULT_TRACE": str(trace),
        "FAULT_STEP": str(step),
        "FAULT_KIND": kind,
        "FAULT_NAMED_ONLY": "1" * named_only,
        "FAULT_SIGNAL": str(int(signal)),
    }
