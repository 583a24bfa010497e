"""What parityctl farm does before Slurm has a say, and when Slurm's tools fail. tests/slurm has the rest."""

import json
import os
import shlex
import shutil
import sys

import pytest
from support.farms import AWKWARD_WORDS, RECORD_WORDS, RENDER, recorded_words, shard, shard_file
from support.product import ROOT, ctl, run


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Stand-ins for Slurm's tools, which log their arguments. No test here may reach a real cluster."""
    folder = tmp_path / "tools"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def install(**scripts):
        for name, script in scripts.items():
            (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >>"{folder}/calls"\n{script}\n')
            (folder / name).chmod(0o755)
        return folder / "calls"

    install(sbatch="exit 1", squeue="", scancel="")
    return install


def farm(out, shards, *flags, command=RENDER, **options):
    return ctl("farm", "--shards", shards, "--out", out, *flags, "--", *command, **options)


def dry_run(out, shards, *flags, **options):
    planned = json.loads(farm(out, shards, "--dry-run", "--json", *flags, **options).stdout)
    return [shlex.split(line) for line in planned["commands"]]


def test_a_dry_run_shows_the_commands_and_changes_nothing(tmp_path, tools):
    array, merge = dry_run(tmp_path / "out", 4, "--sbatch=--time=5", "--sbatch", "-pgpu", "--at-once=2")
    assert {"--time=5", "-pgpu", "--array=0-3%2"} <= set(array)
    assert {"--time=5", "--dependency=afterany:JOB_ID"} <= set(merge)
    assert not (tmp_path / "out").exists() and not tools().exists()


def test_the_script_hands_on_any_words(tmp_path, tools):
    out = tmp_path / "it's\r\n#PBS $x"
    farm(out, 1, command=(*RECORD_WORDS, tmp_path / "words", *AWKWARD_WORDS), expect=2)
    run("sh", out / "task.sh", "0", env={"SLURM_ARRAY_TASK_ID": "0"})
    run("sh", out / "task.sh", "merge")
    assert recorded_words(tmp_path / "words") == AWKWARD_WORDS
    assert (out / "merged.parity").exists()


def test_the_merge_can_have_options_of_its_own(tmp_path, tools):
    array, merge = dry_run(tmp_path, 2, "--sbatch=--gpus=1", "--merge-sbatch=--mem=2G")
    assert "--gpus=1" in array and "--mem=2G" not in array
    assert "--mem=2G" in merge and "--gpus=1" not in merge


def test_only_missing_shards_are_submitted_in_arrays_of_a_thousand(tmp_path, tools):
    for index in (0, 2, 5, 1001):
        shard(tmp_path, index, 2003)
    shard_file(tmp_path, 5).write_bytes(b"")
    arrays = [word for line in dry_run(tmp_path, 2003) for word in line if word.startswith("--array")]
    assert arrays == ["--array=1,3-999", "--array=0,2-999", "--array=0-2"]
    assert [line[-1] for line in dry_run(tmp_path, 1)] == ["merge"]


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--ref", "missing.parity"], "cannot open missing.parity"),
        (["--ref", "out/merged.parity"], "this farm's own result"),
        (["--ref", "a.parity", "--expected", "1"], "no reference"),
        (["--method", "sequential"], "needs --ref or --expected"),
        (["--map", "map.png"], "needs --ref or --expected"),
        (["--sbatch=--array=1-3"], "use --shards"),
        (["--sbatch=-o/tmp/log"], "the logs go into --out"),
        (["--sbatch", "-p gpu --time 5"], "one option as one word"),
        (["--sbatch=-M"], "in the same word"),
        (["--sbatch=-Mnorth", "--merge-sbatch=--cluster=south"], "on their own cluster"),
        (["--sbatch", "gpu"], "one option as one word"),
    ],
)
def test_mistakes_show_before_anything_is_submitted(tmp_path, tools, flags, cause):
    assert cause in farm("out", 2, *flags, cwd=tmp_path, expect=2).stderr
    assert not (tmp_path / "out").exists() and not tools().exists()


def test_a_refused_command_leaves_the_merged_file_alone(tmp_path, tools):
    shard(tmp_path, 0, 1)
    ctl("gather", "--shards=1", "--out", tmp_path)
    assert "another command" in farm(tmp_path, 2, command=(*RENDER, "--bug"), expect=2).stderr
    assert (tmp_path / "merged.parity").exists() and not tools().exists()


@pytest.mark.parametrize("edited", ["scene", "tools/renderer"])
def test_an_edited_scene_or_a_rebuilt_renderer_is_pointed_out(tmp_path, tools, edited):
    tools(renderer='shift; exec "$@"')
    (tmp_path / "scene").touch()
    command = ("renderer", tmp_path / "scene", *RENDER)
    shard(tmp_path, 0, 1, command)
    assert "newer" not in farm(tmp_path, 2, command=command, expect=2).stderr
    os.utime(tmp_path / edited, (0, shard_file(tmp_path, 0).stat().st_mtime + 5))
    assert f"{tmp_path / edited} is newer than shards" in farm(tmp_path, 2, command=command, expect=2).stderr


def test_without_slurm_it_points_to_shard(tmp_path):
    assert "parityctl shard" in farm(tmp_path, 2, env={"PATH": str(tmp_path)}, expect=2).stderr


def test_the_array_is_cancelled_if_the_merge_is_refused(tmp_path, tools):
    calls = tools(sbatch='case "$*" in *--array*) echo "41;cluster";; *) echo over quota >&2; exit 1;; esac')
    assert "sbatch failed: over quota" in farm(tmp_path, 2, expect=2).stderr
    assert calls.read_text().splitlines()[-1] == "scancel --quiet --clusters=cluster 41"


def test_jobs_that_vanish_are_no_success_and_an_outage_is_waited_out(tmp_path, tools):
    shard(tmp_path, 0, 1)
    ctl("gather", "--shards=1", "--out", tmp_path)
    tools(
        sbatch="echo 7", squeue=f'mkdir "{tmp_path}/asked" 2>/dev/null || exit 0; echo timed out >&2; exit 1'
    )
    message = farm(tmp_path, 1, expect=2).stderr
    assert "will try again" in message and "the merge did not finish" in message
    assert "shard 1: not saved" in farm(tmp_path, 2, expect=2).stderr
    assert not (tmp_path / "merged.parity").exists()


@pytest.mark.slow
def test_on_real_slurm(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("a Slurm cluster needs root")
    for program in ("slurmctld", "slurmd", "slurmdbd", "mariadbd", "sbatch", "munged", "ip"):
        if not shutil.which(program):
            pytest.skip(f"needs Slurm: {program} is missing")
    if run("unshare", "--net", "true", expect=None).returncode:
        pytest.skip("needs a network namespace")
    suite = ROOT / "tests/slurm"
    inner = (
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "no:cacheprovider",
        "--basetemp",
        tmp_path / "slurm",
        suite,
    )
    report = run(suite / "slurm-sandbox", *inner, timeout=1800, env={"PYTEST_ADDOPTS": ""}).stdout
    assert " passed" in report and "skipped" not in report
