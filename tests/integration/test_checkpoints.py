"""The state directory: when jobs reach it, and what happens when it fails or is damaged."""

import os
import resource
import shutil
import signal

import numpy as np
import pytest
from support import state_file
from support.daemons import restart
from support.faulty_disk import faulty_disk
from support.pictures import noisy_frames, write_batches
from support.product import PARITYD, run, wait_until
from support.wire import Client, refusal

FRAMES = noisy_frames(1, 3, shape=(96, 128, 3))
WRITING, SETTLING = ["write", "write", "write", "fsync"], ["open-directory", "fsync-directory"]
# Of replacing a checkpoint, by whether the file system lacks unnamed files.
STEPS = {
    False: ["open-directory", *WRITING, "link", "link", "rename", "fsync", *SETTLING],
    True: ["open", *WRITING, "rename", *SETTLING],
}
FAULTS = [
    (named_only, number, kind)
    for named_only, steps in STEPS.items()
    for number, step in enumerate(steps, 1)
    for kind in ["fail", "crash"] + ["short", "interrupt"] * (step == "write")
]


def assert_holds(daemon, count, job="job"):
    with Client(daemon.socket) as client:
        assert client.status(job)["batches"] == count
        np.testing.assert_allclose(
            client.picture(job)[0], np.float64(FRAMES[:count]).mean(axis=0), rtol=1e-13
        )


def wait_for_scan(daemon):
    Client(daemon.socket).close()


def flush_two_then_push_one(client):
    client.push("job", FRAMES[0])
    client.push("job", FRAMES[1])
    client.request("flush", job="job")
    client.push("job", FRAMES[2])


@pytest.fixture
def stored(daemon, client):
    """The file of a job with three frames, whose daemon has stopped."""
    flush_two_then_push_one(client)
    client.push("bystander", FRAMES[0])
    daemon.stop()
    return daemon.state / "job.parity"


def start_on_faulty_disk(daemon, step, kind, named_only):
    """Returns the file whose creation arms the fault."""
    trace = daemon.log.with_name("trace")
    daemon.stop()
    daemon.extra_env = faulty_disk(daemon.state, trace, step, kind, named_only)
    daemon.start()
    daemon.extra_env = {}
    return trace


@pytest.mark.parametrize("named_only", STEPS)
def test_a_flush_is_answered_after_the_steps_that_survive_power_loss(daemon, named_only):
    trace = start_on_faulty_disk(daemon, 0, "none", named_only)
    with Client(daemon.socket) as client:
        flush_two_then_push_one(client)
        trace.touch()
        for _ in range(2):  # the second has nothing to write
            client.request("flush", job="job")
            assert trace.read_text().split() == STEPS[named_only]


@pytest.mark.parametrize(("named_only", "step", "kind"), FAULTS)
def test_a_fault_at_any_step_leaves_a_whole_checkpoint(daemon, named_only, step, kind):
    trace = start_on_faulty_disk(daemon, step, kind, named_only)
    on_disk = 3 if step > STEPS[named_only].index("rename") + 1 else 2
    with Client(daemon.socket) as client:
        flush_two_then_push_one(client)
        trace.touch()
        if kind == "crash":
            pytest.raises(ConnectionError, client.request, "flush", job="job")
            assert daemon.process.wait(30) == -signal.SIGKILL
        else:
            if kind == "fail":
                refused = refusal(client.request, "flush", job="job")
                assert refused.code == "io" and "No space left" in refused.message
                assert state_file.read(daemon.state / "job.parity").pushes == on_disk
                assert sorted(os.listdir(daemon.state)) == [".lock", "job.parity"]
            assert client.request("flush", job="job")["durable"]
            assert trace.read_text().split()[-1] == "fsync-directory"
            on_disk = 3
    assert_holds(restart(daemon), on_disk)
    assert sorted(os.listdir(daemon.state)) == [".lock", "job.parity"]


def set_room(daemon, size):
    hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size or hard, hard))


def test_a_full_disk_fails_the_flusher_and_the_stop_and_keeps_the_last_checkpoint(daemon, client, tmp_path):
    flush_two_then_push_one(client)
    set_room(daemon, 100_000)
    assert refusal(client.request, "flush", job="job").code == "io"
    assert_holds(daemon, 3)
    done = daemon.ctl("push", "other", write_batches(tmp_path, FRAMES), expect=2)
    assert "cannot write" in done.stderr and "other.parity" in done.stderr
    daemon.stop(expect=2)
    assert "job 'job' was not checkpointed" in daemon.log.read_text()
    assert_holds(daemon.start(), 2)


def test_unflushed_pushes_are_checkpointed_unasked_and_again_after_a_failure(start_daemon):
    daemon = start_daemon("--checkpoint-interval", 0.1)
    set_room(daemon, 100_000)
    with Client(daemon.socket) as client:
        client.push("job", FRAMES[0])
    wait_until(lambda: "was not checkpointed" in daemon.log.read_text())
    set_room(daemon, None)
    wait_until((daemon.state / "job.parity").exists)
    assert_holds(restart(daemon), 1)


def test_a_job_that_is_never_idle_is_still_checkpointed(start_daemon):
    daemon = start_daemon("--checkpoint-interval", 0.3)
    path = daemon.state / "job.parity"
    with Client(daemon.socket) as client:
        wait_until(lambda: client.push("job", FRAMES[0]) and path.exists())
        first = state_file.read(path).pushes
        wait_until(lambda: client.push("job", FRAMES[0]) and state_file.read(path).pushes > first)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_every_job(daemon, client, stop):
    for number in range(20):
        client.push(f"job{number}", FRAMES[0])
    daemon.process.send_signal(stop)
    assert daemon.process.wait(120) == 0
    daemon.start()
    for number in range(20):
        assert_holds(daemon, 1, f"job{number}")


def test_push_seal_and_drop_are_durable_when_parityctl_exits(daemon, tmp_path):
    for job in ("job", "dropped"):
        daemon.ctl("push", job, write_batches(tmp_path, FRAMES))
    assert_holds(restart(daemon), 3)
    daemon.ctl("seal", "job")
    daemon.ctl("drop", "dropped")
    with Client(restart(daemon).socket) as client:
        assert [(status["job"], status["sealed"]) for status in client.jobs()] == [("job", True)]


def test_a_resend_after_a_restart_counts_once(daemon, client, stored):
    with Client(daemon.start().socket, client.source) as again:
        assert [again.push("job", frame)["duplicate"] for frame in FRAMES] == [True] * 3
    assert_holds(daemon, 3)


def test_without_state_nothing_is_durable(start_daemon):
    daemon = start_daemon("--no-state")
    with Client(daemon.socket) as client:
        client.push("job", FRAMES[0])
        assert not client.request("flush", job="job")["durable"]
    daemon.stop()
    assert sorted(os.listdir(daemon.state.parent)) == ["log", "sock.lock"]


def test_a_temporary_job_ends_with_its_connection(daemon, client):
    client.push("job", FRAMES[0])
    with Client(daemon.socket) as owner:
        saved = owner.request("save", job="job").payload
        assert not owner.request("load", saved, job="brief", temporary=True)["durable"]
        assert not client.request("flush", job="brief")["durable"]
        assert_holds(daemon, 1, "brief")
    wait_until(lambda: len(list(client.jobs())) == 1)
    assert not (daemon.state / "brief.parity").exists()


@pytest.mark.parametrize("while_running", [False, True])
@pytest.mark.parametrize("damage", state_file.DAMAGE)
def test_a_damaged_file_is_reported_and_set_aside(daemon, stored, damage, while_running):
    if while_running:
        wait_for_scan(daemon.start())
    damaged = state_file.DAMAGE[damage](stored.read_bytes())
    stored.write_bytes(damaged)
    with Client((daemon if while_running else daemon.start()).socket) as client:
        refused = refusal(client.picture, "job")
        assert refused.code == ("format" if while_running or damage == "nan" else "no_job")
        (aside,) = daemon.state.glob("job.parity.damaged-*")
        assert f"set aside as {aside}" in daemon.log.read_text()
        client.push("job", FRAMES[0])
    daemon.stop()
    assert aside.read_bytes() == damaged
    assert_holds(daemon.start(), 1)
    assert_holds(daemon, 1, "bystander")


def test_a_newer_file_stops_the_start_and_stays(daemon, stored):
    newer = state_file.with_version(stored.read_bytes(), 3)
    stored.write_bytes(newer)
    done = run(PARITYD, "--socket", daemon.socket, "--state-dir", daemon.state, expect=2)
    assert str(stored) in done.stderr and "upgrade parity" in done.stderr
    assert stored.read_bytes() == newer


def test_a_file_swapped_under_the_daemon_is_refused_until_a_restart(daemon, stored):
    wait_for_scan(daemon.start())
    shutil.copy(state_file.COMMITTED / "v1-sums.parity", stored)
    with Client(daemon.socket) as client:
        assert "restart parityd" in refusal(client.picture, "job").message
    with Client(restart(daemon).socket) as client:
        assert client.picture("job").shape == (2, 3, 9, 3)


def test_other_files_in_the_directory_are_left_alone(daemon, stored):
    strangers = [daemon.state / name for name in ("notes.txt", "not a job.parity", ".parity")]
    for path in strangers:
        path.write_text("mine")
    assert_holds(daemon.start(), 3)
    assert all(path.read_text() == "mine" for path in strangers)
