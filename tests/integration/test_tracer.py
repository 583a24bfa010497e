"""The example path tracer."""

import numpy as np
import pytest
from support.product import TRACER, run

SMALL = ("--size", "40x24", "--threads", 2)  # not a whole number of tiles


def trace(daemon, job, *flags, env=None, **options):
    return run(TRACER, *SMALL, "--job", job, *flags, env={**daemon.env, **(env or {})}, **options).stdout


def saved(tmp_path, *flags, **options):
    run(TRACER, *SMALL, "--batches", 2, "--out", tmp_path / "out.pfm", *flags, **options)
    return np.frombuffer((tmp_path / "out.pfm").read_bytes().split(b"\n", 3)[3], "<f4").reshape(24, 40, 3)[
        ::-1
    ]


def mean(daemon, job):
    return daemon.json("status", job)["mean"]


def test_the_integrators_agree_and_the_bug_is_found_early(daemon):
    trace(daemon, "ref", "--integrator", "bsdf", "--spp", 128, "--batches", 48)
    for job, flags, verdict, status in [("nee", (), "pass", 0), ("bug", ("--bug",), "fail", 1)]:
        printed = trace(
            daemon, job, *flags, "--seed", status, "--spp", 128, "--until-decided", "--ref", "ref"
        )
        batches = daemon.json("status", job)["batches"]
        assert printed == f"{job}: {batches} batches of 128 spp: {verdict}\n"
        assert batches < 100
        trace(daemon, "shorter", *flags, "--seed", status, "--spp", 128, "--batches", batches - 1)
        daemon.ctl("compare", "ref", "shorter", "--method", "sequential", expect=3)
        daemon.ctl("drop", "shorter")
        daemon.ctl("compare", "ref", job, "--method", "sequential", expect=status)
    loss = 1 - np.divide(mean(daemon, "bug"), mean(daemon, "ref"))
    assert np.all((loss > 0.01) & (loss < 0.02))


@pytest.mark.parametrize("integrator", ["bsdf", "nee"])
def test_the_furnace_is_noisy_and_right(daemon, tmp_path, integrator):
    furnace = ("--scene", "furnace", "--integrator", integrator)
    assert np.mean(saved(tmp_path, *furnace, "--spp", 1) == 1) < 0.01
    question = (*furnace, "--spp", 128, "--until-decided", "--expected", 1)
    assert trace(daemon, "white", *question).endswith(": pass\n")
    assert trace(daemon, "bug", *question, "--bug").endswith(": fail\n")


def test_frames_tiles_film_and_the_saved_picture_agree(daemon, tmp_path):
    flags = ("--seed", 5, "--batches", 6, "--warmup", 2)
    expected = saved(tmp_path, *flags).mean(axis=(0, 1), dtype=float)
    for shape in ["frames", "tiles", "film"]:
        trace(daemon, shape, *flags, "--push", shape)
        status = daemon.json("status", shape)
        assert (status["batches"], status["samples"]) == (6, 48)
        assert status["mean"] == pytest.approx(expected, rel=1e-6)
    assert daemon.json("compare", "frames", "tiles")["worst"]["z"] == 0
    assert daemon.json("compare", "frames", "film")["worst"]["z"] < 1e-3


def test_the_picture_depends_on_the_seed_and_not_on_threads(tmp_path):
    picture = saved(tmp_path, "--seed", 3, "--threads", 1)
    assert np.array_equal(picture, saved(tmp_path, "--threads", 7, env={"PARITY_SEED": "3"}))
    assert not np.array_equal(picture, saved(tmp_path, "--seed", 4))
    assert picture[0, 20].min() > 1, "the lamp is at the top"
    assert picture[12, 2].argmax() == 0, "the red wall is on the left"


def test_jobs_get_their_own_noise_unless_paired(daemon):
    for job, flags in {"a": (), "b": (), "c": ("--paired",), "d": ("--paired", "--push", "tiles")}.items():
        trace(daemon, job, "--batches", 8, *flags)
    assert mean(daemon, "a") != mean(daemon, "b")
    assert mean(daemon, "c") == mean(daemon, "d")
    assert daemon.json("compare", "c", "d", "--method", "sequential", "--paired", expect=None)["pairs"] == 8


def test_shards_render_the_batches_of_one_process(daemon):
    trace(daemon, "whole", "--seed", 1, "--batches", 12)
    for shard in range(4):
        env = {"PARITY_SHARD": str(shard), "PARITY_SEED": str(90 + shard)}
        trace(daemon, "shards", "--seed", 1, "--batches", 3, env=env)
    assert mean(daemon, "shards") == pytest.approx(mean(daemon, "whole"), rel=1e-12)


def test_its_batches_survive_a_crash_of_the_daemon(daemon):
    run(TRACER, *SMALL, "--batches", 3, env={**daemon.env, "PARITY_JOB": "kept"})
    daemon.kill()
    assert daemon.start().json("status", "kept")["batches"] == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "give --job"),
        (("--job", "a"), "/nonexistent/parity.sock"),
        (("--job", "a", "--size", "0x4"), "the width must be"),
        (("--job", "a", "--scene", "moon"), "box|furnace"),
        (("--job", "a", "--until-decided"), "one of --ref"),
        (("--job", "a", "--paired", "--push", "film"), "frames or tiles"),
        (("--out", "/nonexistent/a.pfm", "--batches", 1), "cannot write"),
    ],
)
def test_errors_name_their_cause(flags, message):
    assert message in run(TRACER, *SMALL, *flags, expect=2).stderr
