"""parityctl farm on real two-node clusters: tests/slurm/slurm-sandbox python3 -m pytest tests/slurm"""

import contextlib
import json
import os
import signal
import subprocess

import pytest
from support.farms import (
    AWKWARD_WORDS,
    IGNORES_SEED,
    RECORD_WORDS,
    RENDER,
    RENDER_SEED_7,
    assert_equals_job,
    recorded_words,
    shard,
    shard_file,
    shell,
)
from support.product import PARITYCTL, ctl, run, wait_until

pytestmark = pytest.mark.skipif(not os.environ.get("SLURM_SANDBOX"), reason="runs only under slurm-sandbox")

NORTH = "--clusters=north"
# Pushes all its frames, then stays for as long as the file `hold` exists.
HELD = shell('"$@"; echo >>"runs-$PARITY_SHARD"; while [ -e hold ]; do sleep 0.1; done')


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "out"
    for cluster in ("--clusters=parity", NORTH):
        run("scancel", "--quiet", "--user=root", cluster)
        wait_until(lambda cluster=cluster: not queued(cluster), 90)


def queued(*filters):
    lines = run("squeue", "--noheader", "--array", "--format=%i", *filters).stdout.splitlines()
    return [line for line in lines if line[:1].isdigit()]


def words(out, shards, command, *flags):
    return [
        str(word) for word in ("farm", "--json", "--shards", shards, "--out", out, *flags, "--", *command)
    ]


def farm(out, shards, command=RENDER, *flags, expect=0):
    done = ctl(*words(out, shards, command, *flags), expect=expect, timeout=300)
    return json.loads(done.stdout), done.stderr


@contextlib.contextmanager
def held_farm(out, shards, *flags):
    """A farm in the background, once its first shard has pushed its frames."""
    (out.parent / "hold").touch()
    with subprocess.Popen(
        [PARITYCTL, *words(out, shards, HELD, *flags)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: [
            signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as process:
        try:
            wait_until((out.parent / "runs-0").exists, 90)
            yield process
        finally:
            process.kill()


def runs(out, shards):
    return [len((out.parent / f"runs-{index}").read_text()) for index in range(shards)]


def test_four_shards_merge_to_the_one_process_answer(out, daemon):
    outcome, progress = farm(out, 4, RENDER_SEED_7)
    assert outcome["batches"] == 16 and "of 4 shards saved" in progress
    run(*RENDER_SEED_7, "--batches", 16, "--job", "whole", env=daemon.env)
    print("largest relative difference:", assert_equals_job(daemon, out / "merged.parity", "whole"))


def test_a_killed_shard_is_reported_then_completed_then_extended(out, tmp_path):
    with held_farm(out, 2) as process:
        wait_until((tmp_path / "runs-1").exists, 90)
        (victim,) = (task for task in queued() if task.endswith("_1"))
        run("scancel", "--signal=KILL", victim)
        wait_until(lambda: victim not in queued(), 90)
        (tmp_path / "hold").unlink()
        output, message = process.communicate(timeout=120)
    assert process.returncode == 2 and not (out / "merged.parity").exists()
    assert [problem["shard"] for problem in json.loads(output)["problems"]] == [1]
    assert "shard 1: not saved" in message and str(shard_file(out, 1, ".log")) in message

    assert farm(out, 2, HELD)[0]["batches"] == 8
    assert runs(out, 2) == [1, 2]
    extended, _ = farm(out, 3, HELD)
    assert (extended["batches"], extended["repeated"]) == (12, 0)
    assert runs(out, 3) == [1, 2, 1]


def test_a_mistyped_command_can_be_put_right_and_repeats_are_named(out):
    assert "cannot run ./typo" in farm(out, 1, ["./typo"], expect=2)[1]
    outcome, message = farm(out, 2, IGNORES_SEED)
    assert outcome["repeats"] == [{"shard": 1, "of": 0}] and "same frames as shard 0" in message


@pytest.mark.parametrize("name", ['it\'s 100%j "a"\n$b', "back\\slash %a"])
def test_paths_and_arguments_hold_anything(tmp_path, name):
    out = tmp_path / name
    farm(out, 1, (*RECORD_WORDS, "words", *AWKWARD_WORDS), "--sbatch=--export=NONE")
    assert recorded_words(tmp_path / "words") == AWKWARD_WORDS
    assert "is saved as" in shard_file(out, 0, ".log").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {name, "words"}


def test_it_exits_with_the_verdict(out, tmp_path):
    furnace = (*RENDER, "--scene", "furnace", "--batches", "16")
    assert farm(out, 2, furnace, "--seed=1", "--expected", "1")[0]["verdict"] == "pass"
    assert farm(out, 2, furnace, "--expected=1.2", "--map=map.png", expect=1)[0]["verdict"] == "fail"
    assert (tmp_path / "map.png").exists()
    question = ("--seed=2", "--ref", out / "merged.parity", "--method=sequential", "--tolerance=0.001%")
    assert farm(tmp_path / "test", 1, furnace, *question, expect=3)[0]["verdict"] == "undecided"


def test_ctrl_c_cancels_the_jobs(out):
    with held_farm(out, 4) as process:
        process.send_signal(signal.SIGINT)
        assert "cancelled Slurm jobs" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT
    wait_until(lambda: not queued(), 90)
    assert not list(out.glob("*.parity")) and not (out / "merge.log").exists()


def test_a_second_farm_is_refused_or_takes_over_the_waiting(out, tmp_path):
    with held_farm(out, 1) as process:
        assert "another parityctl farm" in farm(out, 1, HELD, expect=2)[1]
        process.send_signal(signal.SIGHUP)
        assert "go on" in process.communicate(timeout=60)[1]
    assert "still at work" in farm(out, 2, HELD, expect=2)[1]
    assert "still at work" in farm(out, 1, RENDER, expect=2)[1]
    with subprocess.Popen([PARITYCTL, *words(out, 1, HELD)], stderr=subprocess.PIPE, text=True) as process:
        first_line = process.stderr.readline()
        (tmp_path / "hold").unlink()
        process.communicate(timeout=120)
    assert "waiting for an earlier run" in first_line
    assert process.returncode == 0 and runs(out, 1) == [1]


def test_a_requeued_task_counts_once(out, tmp_path):
    with held_farm(out, 1) as process:
        (task,) = queued("--states=running")
        run("scontrol", "requeue", task)
        wait_until(lambda: task in queued("--states=pending"), 90)
        (tmp_path / "hold").unlink()
        # Slurm would wait two minutes. With no wait at all, it often fails to start the task.
        run("scontrol", "update", f"jobid={task}", "starttime=now+3")
        output, message = process.communicate(timeout=300)
    assert process.returncode == 0, message
    assert json.loads(output)["batches"] == 4 and runs(out, 1) == [2]


def test_a_shard_past_the_first_thousand_finds_its_own_files(out):
    shard(out, 0, 1002)
    for index in range(1, 1001):
        shard_file(out, index).symlink_to(shard_file(out, 0))
    outcome, _ = farm(out, 1002, expect=2)
    assert [problem["shard"] for problem in outcome["problems"]] == list(range(1, 1001))
    assert [path.name for path in out.glob("shard-*.log")] == ["shard-1001.log"]
    assert "shard 1001 is saved" in shard_file(out, 1001, ".log").read_text()


@pytest.mark.parametrize("option", ["--cluster=north", "-Mnorth", None])
def test_a_farm_runs_on_another_cluster(out, monkeypatch, option):
    if not option:
        monkeypatch.setenv("SBATCH_CLUSTERS", "north")
    flags = ["--merge-sbatch=--time=5", *([f"--sbatch={option}"] if option else [])]
    outcome, progress = farm(out, 2, shell('test "$SLURM_CLUSTER_NAME" = north && "$@"'), *flags)
    assert outcome["batches"] == 8 and "on cluster north" in progress


def test_its_jobs_are_found_and_cancelled_there_with_no_word_of_the_cluster(out):
    with held_farm(out, 1, f"--sbatch={NORTH}") as process:
        process.send_signal(signal.SIGHUP)
        assert "on cluster north go on" in process.communicate(timeout=60)[1]
    assert len(queued(NORTH)) == 2 and not queued()
    with subprocess.Popen([PARITYCTL, *words(out, 1, HELD)], stderr=subprocess.PIPE, text=True) as process:
        first_line = process.stderr.readline()
        process.terminate()
        process.communicate(timeout=60)
    assert "waiting for an earlier run" in first_line
    wait_until(lambda: not queued(NORTH), 90)


def test_the_largest_farm_fits_a_cluster_with_default_limits(out):
    def arrays():
        return sorted({task.partition("_")[0] for task in queued() if "_" in task}, key=int)

    def has_merge():
        return bool(queued("--name=parity-merge"))

    with subprocess.Popen([PARITYCTL, *words(out, 10_000, RENDER, "--sbatch=--hold")]) as process:
        try:
            wait_until(lambda: len(arrays()) == 5, 90)
            first = arrays()
            assert len(queued()) == 5000
            run("scancel", *first)
            wait_until(has_merge, 120)
            assert len(queued()) == 5001 and not set(first) & set(arrays())
        finally:
            process.terminate()
    wait_until(lambda: not queued(), 90)
