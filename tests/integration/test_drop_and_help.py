"""Dropping several jobs at once, and `parityctl help`."""

import re

import pytest
from support.pictures import noisy_frames, write_batches
from support.product import ctl

JOBS = ["keep", "run-1", "run-10", "run-2"]


@pytest.fixture
def remaining(daemon, tmp_path):
    folder = write_batches(tmp_path / "batches", noisy_frames(0, 1))
    for job in JOBS:
        daemon.ctl("push", job, folder)
    return lambda: [status["job"] for status in daemon.json("status")["jobs"]]


@pytest.mark.parametrize(
    ("operands", "dropped"),
    [
        (["run-2", "keep"], ["keep", "run-2"]),
        (["run-*"], ["run-1", "run-10", "run-2"]),
        (["run-?"], ["run-1", "run-2"]),
        (["run-[2-9]"], ["run-2"]),
        (["run-1", "run-1*", "run-1"], ["run-1", "run-10"]),
    ],
)
def test_drop_takes_jobs_and_patterns(daemon, remaining, operands, dropped):
    assert daemon.json("drop", *operands) == {"jobs": dropped, "dropped": True}
    assert remaining() == [job for job in JOBS if job not in dropped]


def test_drop_says_what_went_and_keeps_its_json_for_one_job(daemon, remaining):
    assert daemon.json("drop", "keep") == {"job": "keep", "dropped": True}
    assert daemon.ctl("drop", "*1*").stdout == "dropped run-1\ndropped run-10\n"
    assert remaining() == ["run-2"]


@pytest.mark.parametrize("slip", ["run-3", "rnu-*", "RUN-*", "run 1", "run-\\1"])
def test_an_operand_that_finds_no_job_drops_nothing(daemon, remaining, slip):
    assert slip[:3] in daemon.json("drop", "keep", "run-*", slip, expect=2)["message"]
    assert remaining() == JOBS


def test_help_describes_each_command_as_its_flag_does():
    overview = ctl("--help").stdout
    assert ctl("help").stdout == overview
    for command in re.findall(r"^  (\w+) ", overview, re.M):
        assert ctl("help", command).stdout == ctl(command, "--help").stdout
    assert ctl("--socket", "unused", "help", "drop").stdout.startswith("Usage: parityctl drop")
    assert "unknown command 'comprae'" in ctl("help", "comprae", expect=2).stderr
