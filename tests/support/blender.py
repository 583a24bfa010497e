"""Runs this machine's Blender or a later Debian's, apart from the user's own preferences and add-ons."""

import functools
import re
import shutil
import tempfile

import pytest

from support.packages import debian_root, inside
from support.product import ROOT, run

BLENDER = shutil.which("blender")
AWKWARD = ROOT / "tests/support/awkward_scene.py"
CORNELL = ROOT / "tests/support/cornell.py"
PUSH_BATCHES = ROOT / "client/blender/push_batches.py"
# Each is the least version that its suite has: sid moves on.
SUITES = {"3.4": None, "4.3": "trixie", "5.2": "sid"}
# Blender 5's extension manager imports the last two, though Debian's package does not ask for them.
PACKAGES = ("blender", "python3-numpy", "python3-cattr", "python3-requests")


class Blender:
    """Call it with the words that follow `blender -b`."""

    def __init__(self, version="3.4"):
        self.version = version

    @functools.cached_property
    def command(self):
        if not SUITES[self.version]:
            return [BLENDER]
        root = debian_root(f"blender-{self.version}", SUITES[self.version], *PACKAGES)
        command = [*inside(root), "blender"]
        found = re.search(r"^Blender (\d+\.\d+)", run(*command, "--version").stdout, re.MULTILINE)[1]
        assert [*map(int, found.split("."))] >= [*map(int, self.version.split("."))]
        return command

    def __call__(self, *words, env=None, timeout=900, **options):
        with tempfile.TemporaryDirectory() as home:
            private = {**at_home(home), **(env or {})}
            return run(
                *self.command, "-b", "--factory-startup", *words, env=private, timeout=timeout, **options
            )


def at_home(folder):
    names = ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "TMPDIR")
    return dict.fromkeys(names, str(folder))


def on(*versions, latest_in_ci=False):
    """Runs a test with each of these, or with all, as its `blender`. CI has time for 3.4, and a few more."""
    in_ci = ("3.4", "5.2") if latest_in_ci else ("3.4",)
    cases = [
        pytest.param(version, marks=() if version in in_ci else pytest.mark.systems)
        for version in versions or SUITES
    ]
    return pytest.mark.parametrize("blender", cases, indirect=True)


@pytest.fixture(name="blender", scope="session")
def blender_fixture(request):
    return Blender(request.param)


def make_cornell(folder, *variants, batches=0):
    """Writes VARIANT.blend, and same-seed batches in VARIANT/."""
    arguments = (folder, *variants, "--batches", batches)
    Blender()("--python-exit-code", 1, "-P", CORNELL, "--", *arguments, timeout=900 + 10 * batches)
    return folder
