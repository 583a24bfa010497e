"""What the farm's tests share, with Slurm and without."""

import numpy as np

from support.product import PARITYCTL, TRACER, ctl

SMALL = ("--size", "32x24", "--spp", "2", "--threads", "1")
RENDER = (TRACER, *SMALL, "--batches", "4")
# Its shards divide one run's batches among them, so a single process can render the same frames.
RENDER_SEED_7 = (*RENDER, "--seed", "7")
IGNORES_SEED = (*RENDER_SEED_7, "--first-batch", "0")
AWKWARD_WORDS = ("a b", "", "it's", '"', "$HOME `id` *", "%a %%j", "\\n\\", "a\nb\r\nc", ":", "--", "--json", "é\udcff")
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


def moments(client_library, daemon, job):
    """A job's Float64 mean and variance, which no picture file would keep."""
    import ctypes

    status = daemon.json("status", job)
    planes = np.empty((2, status["height"], status["width"], 3))
    return planes
