"""pip, venvs and other Debians, as a user who has nothing else of parity would have them."""

import os
import sys
from pathlib import Path

import pytest

from support.installs import BUILD_SECONDS
from support.picture_files import named_channels, write_exr
from support.pictures import noisy_frames
from support.product import ROOT, run

NOTHING_OF_OURS = dict.fromkeys(("PARITY_LIBRARY", "PARITYD", "PARITYCTL", "PYTHONPATH"), "")
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_CACHE_DIR": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
QUICK_BUILD = {flags: f"{os.environ.get(flags, '')} -O0" for flags in ("CFLAGS", "CXXFLAGS")}

PUSH_AND_COMPARE = """
import numpy as np, parity
random = np.random.default_rng(1)
with parity.private_daemon() as socket, parity.connect(socket) as client:
    for job, level in ("ref", 1), ("same", 1), ("brighter", 1.1):
        for _ in range(16):
            client.push(job, random.normal(level, 0.02, (32, 32, 3)), spp=16)
    for job in "same", "brighter":
        result = client.compare("ref", job)
        print(str(result).split()[0])
    assert result._repr_png_()
"""


def as_user(*command, env=None, **options):
    environment = {**NOTHING_OF_OURS, **OFFLINE, **(env or {})}
    return run(*command, env=environment, timeout=BUILD_SECONDS, **options)


def make_sdist(folder):
    code = "import backend, sys; print(backend.build_sdist(sys.argv[1]))"
    done = run(sys.executable, "-Bc", code, folder, env={"PYTHONPATH": str(ROOT / "client/python/building")})
    return folder / done.stdout.strip()


def copy_sources(folder):
    """Makes `folder` a checkout that a test may write in."""
    sdist = make_sdist(folder.parent)
    folder.mkdir()
    run("tar", "-xf", sdist, "-C", folder, "--strip-components=1")
    return folder


def write_renders(folder):
    """Folders of EXR batches: ref, same and brighter."""
    for seed, (name, truth) in enumerate({"ref": 1, "same": 1, "brighter": 1.2}.items()):
        (folder / name).mkdir()
        for index, frame in enumerate(noisy_frames(seed, 16, truth, spp=4096)):
            write_exr(folder / name / f"{index}.exr", named_channels(frame))


def assert_gives_verdicts(programs, renders, inside=()):
    """From the Python and the parityctl in the folder `programs`."""
    done = as_user(*inside, programs / "python3", "-c", PUSH_AND_COMPARE, cwd=renders)
    assert done.stdout.split() == ["PASS", "FAIL"]
    compare = (*inside, programs / "parityctl", "compare", "./ref")
    assert as_user(*compare, "./same", cwd=renders).stdout.startswith("PASS")
    assert as_user(*compare, "./brighter", cwd=renders, expect=1).stdout.startswith("FAIL")


def debian_root(name, suite, *packages):
    """A kept root, which no test changes."""
    if os.geteuid() != 0 or not Path("/usr/bin/mmdebstrap").exists():
        pytest.skip("needs root and mmdebstrap")
    run(ROOT / "scripts/debian-root", ROOT / ".tools" / name, suite, *packages, timeout=BUILD_SECONDS)
    return ROOT / ".tools" / name


def inside(root):
    """The words that run a command in a root."""
    return (ROOT / "scripts/in-root", root)
