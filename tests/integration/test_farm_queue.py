"""Which cluster a farm's jobs are looked for on, and how many it queues at once, against a model of Slurm."""

import json
import os
import signal
import subprocess
import sys

import pytest
from support.product import PARITYCTL, ROOT, ctl

FOR_EVER = 10**9


class Model:
    def __init__(self, folder):
        self.path, self.out = folder / "slurm.json", folder / "out"
        self.path.write_text(json.dumps({"jobs": {}, "peak": 0, "capacity": 10_000, "lifetime": 2}))

    def __getitem__(self, key):
        return json.loads(self.path.read_text())[key]

    def set(self, **changes):
        self.path.write_text(json.dumps(json.loads(self.path.read_text()) | changes))

    def column(self, key):
        return [job.get(key) for job in self["jobs"].values()]

    def words(self, shards, *flags):
        return ["farm", "--shards", str(shards), "--out", self.out, *flags, "--", "true"]

    def farm(self, shards, *flags, **options):
        """No shard is rendered, so it ends in an error once the queue is empty."""
        return ctl(*self.words(shards, *flags), expect=2, **options).stderr

    def stopped_farm(self, number, shards, *flags):
        with subprocess.Popen(
            [PARITYCTL, *self.words(shards, *flags)],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        ) as process:
            first_line = process.stderr.readline()
            process.send_signal(number)
            return first_line + process.stderr.read()


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    model = Model(tmp_path)
    for tool in ("sbatch", "squeue", "scancel"):
        command = f"'{sys.executable}' '{ROOT}/tests/support/model_slurm.py' '{model.path}' {tool}"
        (tmp_path / tool).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    for name in ("SLURM_CLUSTERS", "SBATCH_CLUSTERS"):
        monkeypatch.delenv(name, raising=False)
    return model


@pytest.mark.parametrize(
    ("flags", "env"),
    [
        (["--sbatch=--cluster=north"], {}),
        (["--sbatch=--clusters=north,south"], {}),
        (["--sbatch=-Mnorth", "--merge-sbatch=--time=5"], {"SLURM_CLUSTERS": "south"}),
        ([], {"SBATCH_CLUSTERS": "north,south"}),
        ([], {"SLURM_CLUSTERS": "north"}),
    ],
)
def test_every_job_goes_to_one_cluster_and_is_awaited_there(slurm, flags, env):
    assert "1001 running, 0 waiting, 0 failed" in slurm.farm(1001, *flags, env=env)
    assert slurm.column("cluster") == ["north"] * 3 and slurm.column("looks") == [2] * 3


@pytest.mark.parametrize("flags", [["--sbatch=-Mnorth"], []])
def test_a_later_run_finds_the_jobs_whatever_cluster_it_is_given(slurm, monkeypatch, flags):
    slurm.set(lifetime=FOR_EVER)
    assert "go on" in slurm.stopped_farm(signal.SIGHUP, 2, *flags)
    monkeypatch.setenv("SLURM_CLUSTERS", "south")
    assert f"'scancel --quiet {'--clusters=north ' * len(flags)}2 1'" in slurm.farm(3)
    assert "waiting for an earlier run" in slurm.stopped_farm(signal.SIGTERM, 2)
    assert slurm.column("cancelled") == [True, True]


@pytest.mark.parametrize("cluster", [None, "north"])
def test_the_first_release_s_record_of_jobs_is_read(slurm, cluster):
    job = {"cluster": cluster or "home", "tasks": 1, "looks": 0}
    slurm.set(jobs={"1": job, "2": job})
    slurm.out.mkdir()
    (slurm.out / "jobs.json").write_text('{"jobs": [1, 2], "shards": 1}')
    assert "waiting for an earlier run" in slurm.farm(1, env={"SLURM_CLUSTERS": cluster} if cluster else {})
    assert slurm.column("looks") == [2, 2]


EVERY_JOB = [*map(str, range(0, 10_000, 1000)), "merge"]


@pytest.mark.parametrize(("capacity", "wave"), [(10_000, 5000), (2500, 2000)])
def test_the_largest_farm_is_submitted_as_the_queue_has_room(slurm, capacity, wave):
    slurm.set(capacity=capacity, lifetime=1)
    progress = [line for line in slurm.farm(10_000).splitlines() if "shards saved" in line]
    assert slurm.column("first") == EVERY_JOB and slurm["peak"] <= wave + 1
    assert f"{wave} running, {10_000 - wave} waiting, 0 failed" in progress[0]


def test_a_later_run_submits_the_rest_to_the_same_cluster(slurm):
    slurm.set(lifetime=FOR_EVER)
    assert "run this again to submit the rest" in slurm.stopped_farm(signal.SIGHUP, 10_000)
    slurm.set(lifetime=max(slurm.column("looks")) + 2)
    assert "waiting for an earlier run" in slurm.farm(10_000, "--sbatch=-Msouth")
    assert slurm.column("first") == EVERY_JOB and set(slurm.column("cluster")) == {"home"}


def test_a_queue_with_no_room_at_all_is_an_error(slurm):
    slurm.set(capacity=10)
    assert "sbatch failed" in slurm.farm(11) and not slurm["jobs"]
