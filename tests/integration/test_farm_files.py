"""Shards whose command writes its batches as files."""

import json

import pytest
from support.farms import assert_equals_job, shard, shard_file
from support.pictures import noisy_frames, write_batches
from support.product import ctl


def copying(folder):
    """A command that writes the files of folder/SHARD."""
    return ("sh", "-c", 'cp "$0/$PARITY_SHARD"/* "$PARITY_OUTPUT"', folder)


@pytest.fixture
def command(tmp_path):
    for index in range(2):
        write_batches(tmp_path / "made" / str(index), noisy_frames(index, 4))
    return copying(tmp_path / "made")


def test_they_merge_to_what_push_makes_of_the_files_and_leave_none(tmp_path, command, daemon):
    out, scratch = tmp_path / "out", tmp_path / "scratch"
    scratch.mkdir()
    for index in range(2):
        shard(out, index, 2, command, "--spp=16", env={"TMPDIR": str(scratch)})
    assert json.loads(ctl("gather", "--json", "--shards=2", "--out", out).stdout)["samples"] == 128
    daemon.ctl("push", "whole", tmp_path / "made/0", tmp_path / "made/1", "--spp=16")
    assert_equals_job(daemon, out / "merged.parity", "whole")
    assert not list(scratch.iterdir())


def test_a_damaged_file_saves_nothing(tmp_path, command):
    (tmp_path / "made/0/3.pfm").write_bytes(b"PF\n48 32\n-1\n")
    assert "3.pfm" in shard(tmp_path / "out", 0, 2, command, expect=2).stderr
    assert not shard_file(tmp_path / "out", 0).exists()


def test_other_file_options_are_refused_but_not_another_order(tmp_path, command):
    out = tmp_path / "out"
    shard(out, 0, 2, command, "--spp=16", "--warmup=1")
    for index in range(2):
        assert "--spp=16 --warmup=1" in shard(out, index, 2, command, "--spp=8", expect=2).stderr
    shard(out, 1, 2, command, "--warmup", "1", "--spp", "16")
