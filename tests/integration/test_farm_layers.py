"""Farms whose shards have layers."""

import json
import os

import pytest
from support.farms import shard
from support.layered import differing, write_render, write_truth
from support.product import PARITYCTL, ctl

WRITES = ("sh", "-c", 'cp "made/$PARITY_SHARD"/* "$PARITY_OUTPUT"')
STREAMS = ("sh", "-c", '"$0" push "$PARITY_JOB" "made/$PARITY_SHARD" --all-layers', PARITYCTL)
both_feeds = pytest.mark.parametrize("command", [WRITES, STREAMS], ids=["files", "live"])

# Runs a job of two shards, or the merge, at once.
SBATCH = """#!/bin/sh
case "$*" in
*--array*) for task in 0 1; do SLURM_ARRAY_TASK_ID=$task sh out/task.sh 0; done ;;
*) sh out/task.sh merge ;;
esac
echo 7
"""


@pytest.fixture(autouse=True)
def cluster(tmp_path, monkeypatch):
    for tool, script in {"sbatch": SBATCH, "squeue": "#!/bin/sh\n", "scancel": "#!/bin/sh\n"}.items():
        (tmp_path / tool).write_text(script)
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    for index in range(2):
        write_render(tmp_path / "made" / str(index), index, count=8, bug="Gloss")
    write_truth(tmp_path / "truth.exr")


def farm(command, *flags, expect=0):
    question = ["--ref=./truth.exr", "--ref-exact", "--method=sequential"]
    return ctl("farm", "--json", "--shards=2", "--out=out", *question, *flags, "--", *command, expect=expect)


@both_feeds
def test_the_layers_reach_the_verdict(command):
    result = json.loads(farm(command, "--all-layers", expect=1).stdout)
    assert (result["batches"]["test"], len(result["layers"]), differing(result)) == (16, 3, ["Gloss"])


def test_shards_that_were_read_with_other_layers_are_not_reused(tmp_path):
    assert len(json.loads(farm(WRITES, "--layer=Mist", "--layer=Combined").stdout)["layers"]) == 2
    farm(WRITES, "--layer", "Combined", "--layer", "Mist")
    for flags in ([], ["--all-layers"], ["--layer=Gloss", "--same-picture"], ["--dry-run"]):
        assert "--layer=Combined --layer=Mist" in farm(WRITES, *flags, expect=2).stderr
    assert (tmp_path / "out/merged.parity").exists()

    for saved in (tmp_path / "out").glob("shard-*.parity"):
        saved.unlink()
    farm(WRITES, "--layer=Gloss", expect=1)


def test_streamed_shards_can_be_asked_about_any_layer():
    farm(STREAMS, "--layer=Mist")
    farm(STREAMS, "--layer=Gloss", expect=1)


def test_a_layer_that_the_reference_lacks_shows_before_the_render(tmp_path):
    ctl("save", "made/0", "ref.parity", "--all-layers")
    refusal = ctl(
        "farm", "--shards=2", "--out=out", "--ref=ref.parity", "--layer=Albedo", "--", "true", expect=2
    )
    assert "Albedo" in refusal.stderr and not (tmp_path / "out").exists()


@both_feeds
def test_a_shard_with_other_layers_is_refused_by_name(tmp_path, command):
    write_render(tmp_path / "made/1", 1, count=8, layers=["Combined", "Gloss", "Normal"])
    for index in range(2):
        shard("out", index, 2, command, "--all-layers")
    refusal = ctl("gather", "--shards=2", "--out=out", expect=2).stderr
    assert "shard 1" in refusal and "Mist" in refusal
    assert not (tmp_path / "out/merged.parity").exists()


def test_a_farm_is_judged_by_the_regression_method(tmp_path):
    write_render(tmp_path / "before", 9, count=16)
    flags = ["--json", "--shards=2", "--out=out", "--ref=./before", "--method=regression", "--all-layers"]
    result = json.loads(ctl("farm", *flags, "--", *WRITES, expect=1).stdout)
    assert (result["method"], differing(result)) == ("regression", ["Gloss"])


def test_a_picture_is_refused_for_the_regression_method_before_the_render(tmp_path):
    assert "regression method" in farm(WRITES, "--method=regression", expect=2).stderr
    assert not (tmp_path / "out").exists()
