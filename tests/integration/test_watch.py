"""parityctl watch: piped, as JSON, and in a real terminal."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from support.pictures import noisy_frames, write_batches
from support.product import PARITYCTL, TRACER, run, wait_until


@contextlib.contextmanager
def background(daemon, *command):
    words = [str(word) for word in command]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, env={**os.environ, **daemon.env}
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_it_starts_before_the_jobs_and_ends_with_the_verdict(daemon, tmp_path):
    with background(daemon, PARITYCTL, "watch", "ref", "test", "--json", "--timeout", 60) as watch:
        assert json.loads(watch.stdout.readline())["waiting_for"] == "test"
        daemon.ctl("push", "test", write_batches(tmp_path / "test", noisy_frames(1, 8, 1.2)), "--spp=16")
        wait_until(lambda: json.loads(watch.stdout.readline())["waiting_for"] == "ref")
        daemon.ctl("push", "ref", write_batches(tmp_path / "ref", noisy_frames(2, 8)), "--spp=16")
        last = json.loads(watch.stdout.readlines()[-1])
        assert (watch.wait(), last["verdict"], last["end"]) == (1, "fail", "verdict")


def test_a_furnace_and_a_stored_reference_pass(daemon, tmp_path):
    daemon.ctl("push", "job", write_batches(tmp_path / "job", noisy_frames(1, 24, spp=4096)), "--spp=4096")
    assert "PASS" in daemon.ctl("watch", "job", "--expected", 1).stdout
    reference = write_batches(tmp_path / "ref", noisy_frames(2, 24, spp=4096))
    daemon.ctl("save", reference, tmp_path / "ref.parity", "--spp=4096")
    assert "PASS" in daemon.ctl("watch", tmp_path / "ref.parity", "job").stdout
    wait_until(lambda: len(daemon.json("status")["jobs"]) == 1)


def test_one_job_ends_at_its_target_noise_or_the_timeout(daemon, tmp_path):
    daemon.ctl(
        "push", "job", write_batches(tmp_path / "job", noisy_frames(1, 16))
    )  # 1 / sqrt(16 x 16) = 6.25%
    assert "reached the target" in daemon.ctl("watch", "job", "--target-noise", "7%").stdout
    text = daemon.ctl("watch", "job", "--target-noise", "6%", "--timeout", 0.2, expect=3).stdout
    assert "target in" in text and "timed out" in text and "\033" not in text
    daemon.ctl("watch", "job", "--expected=1", "--target-noise=7%", expect=3)
    daemon.ctl("watch", "absent", "--timeout", 0.1, expect=3)


def test_it_outlasts_a_restart_of_the_daemon(daemon, tmp_path):
    with background(daemon, PARITYCTL, "watch", "job", "--expected=1", "--timeout", 60) as watch:
        assert "waiting for job" in watch.stdout.readline()
        daemon.kill()
        daemon.start()
        daemon.ctl("push", "job", write_batches(tmp_path / "job", noisy_frames(1, 8, 1.2)), "--spp=16")
        assert watch.wait() == 1


@pytest.mark.parametrize(
    ("option", "words"),
    [("--method=block", "the block method raises false alarms"), ("--z=3", "unknown option --z")],
)
def test_it_refuses_the_block_method(daemon, option, words):
    assert words in daemon.ctl("watch", "ref", "job", option, "--timeout=1", expect=2).stderr


def test_nan_ends_any_watch_with_a_fail(daemon, tmp_path):
    daemon.ctl("push", "job", write_batches(tmp_path / "job", [np.full((2, 2, 3), np.nan)]), expect=2)
    daemon.ctl("watch", "job", "--target-noise=1%", expect=1)
    daemon.ctl("watch", "job", "--expected=1", expect=1)


def test_it_warns_of_a_stall_and_of_drift_and_is_silent_in_between(daemon, tmp_path):
    drifting = [frame * (1 + number**2) for number, frame in enumerate(noisy_frames(1, 32, spp=4096))]
    for frame in drifting[-2:]:
        frame *= 20
    daemon.ctl("push", "job", write_batches(tmp_path / "job", drifting))
    with background(daemon, PARITYCTL, "watch", "job", "--timeout", 60) as watch:
        first = watch.stdout.readline()
        assert "stopped converging" in first
        assert "stalled" in first or "stalled" in watch.stdout.readline()


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_in_a_terminal_while_the_example_renders(daemon):
    def tmux(*words):
        return run(
            "tmux", "-u", "-f", "/dev/null", "-S", daemon.socket.with_name("tmux"), *words, env=daemon.env
        ).stdout

    def screen(*flags):
        return tmux("capture-pane", "-p", *flags)

    command = f"{shlex.quote(str(PARITYCTL))} watch good bad --timeout 100; echo exit $?; sleep 100"
    tmux("new-session", "-d", "-x", 80, "-y", 30, "env", "-u", "NO_COLOR", "sh", "-c", command)
    try:
        wait_until(lambda: "waiting for bad" in screen())
        run(TRACER, "--job", "bad", "--bug", "--batches", 2, "--size", "64x48", env=daemon.env)
        run(TRACER, "--job", "good", "--batches", 2, "--size", "64x48", env=daemon.env)
        wait_until(lambda: "UNDECIDED" in screen())
        endless = ["--batches", 100000, "--first-batch", 2, "--size", "64x48", "--threads", 1]
        with (
            background(daemon, TRACER, "--job", "good", *endless),
            background(daemon, TRACER, "--job", "bad", "--bug", *endless),
        ):
            wait_until(lambda: "exit " in screen(), 110)
        text = screen("-S", "-")
        assert "exit 1" in text
        # Each view replaced the one before it.
        assert (text.count("FAIL"), text.count("last push"), text.count("UNDECIDED")) == (1, 1, 0)
        assert re.search(r"\x1b\[[\d;]*31m", screen("-e"))
    finally:
        tmux("kill-server")
