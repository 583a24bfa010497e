"""What the farm's tests share, with Slurm and without."""

import numpy as np

from support.product import PARITYCTL, TRACER, ctl
from support.wire import Client

SMALL = ("--size", "32x24", "--spp", "2", "--threads", "1")
RENDER = (TRACER, *SMALL, "--batches", "4")
# Its shards divide one run's batches among them, so a single process can render the same frames.
RENDER_SEED_7 = (*RENDER, "--seed", "7")
IGNORES_SEED = (*RENDER_SEED_7, "--first-batch", "0")
AWKWARD_WORDS = (
    "a b",
    "",
    "it's",
    '"',
    "$HOME `id` *",
    "%a %%j",
    "\\n\\",
    "a\nb\r\nc",
    "\n#PBS -l nodes=99\n",
    ":",
    "--",
    "--json",
    "é\udcff",
)
# Writes its arguments after the first to the file that the first names, each ended by a NUL.
RECORD_WORDS = ("sh", "-c", f'f=$1; shift; printf "%s\\0" "$@" >"$f"; exec "$0" {" ".join(SMALL)}', TRACER)


def shell(script):
    """A command in which "$@" renders, and $0 is parityctl."""
    return ("sh", "-c", script, PARITYCTL, *RENDER)


def recorded_words(path):
    return tuple(path.read_bytes().decode(errors="surrogateescape").split("\0")[:-1])


def shard(out, index, shards, command=RENDER, *flags, **options):
    return ctl("shard", "--index", index, "--shards", shards, "--out", out, *flags, "--", *command, **options)


def shard_file(out, index, suffix=".parity"):
    return out / f"shard-{index:04}{suffix}"


def assert_equals_job(daemon, state_file, job):
    """Each pixel's Float64 mean and variance agree within 1e-12 relative. Returns the largest difference."""
    daemon.ctl("load", "from-file", state_file)
    with Client(daemon.socket) as client:
        ours, theirs = client.picture("from-file"), client.picture(job)
        assert client.status("from-file")["samples"] == client.status(job)["samples"]
    daemon.ctl("drop", "from-file")
    assert theirs[1].mean() > 0
    np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=0)
    return np.max(np.abs(ours - theirs)[theirs > 0] / theirs[theirs > 0])
