"""Runs real Blender, apart from the user's own preferences and add-ons."""

import shutil
import tempfile

from support.product import ROOT, run

BLENDER = shutil.which("blender")
CORNELL = ROOT / "tests/support/cornell.py"
PUSH_BATCHES = ROOT / "client/blender/push_batches.py"


def blender(*words, env=None, timeout=900, **options):
    with tempfile.TemporaryDirectory() as home:
        private = {"BLENDER_USER_CONFIG": home, "BLENDER_USER_SCRIPTS": home, "TMPDIR": home, **(env or {})}
        return run(BLENDER, "-b", "--factory-startup", *words, env=private, timeout=timeout, **options)


def make_cornell(folder, *variants, batches=0):
    """Writes VARIANT.blend, and same-seed batches in VARIANT/."""
    arguments = (folder, *variants, "--batches", batches)
    blender("--python-exit-code", 1, "-P", CORNELL, "--", *arguments, timeout=900 + 10 * batches)
    return folder
