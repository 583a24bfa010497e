"""A source's name makes a rerun count once, and never hides new renders."""

import numpy as np
import pytest
from support import state_file
from support.daemons import restart
from support.wire import Client, refusal

LONG = 2200  # frames: past the latest 1,024 that every job remembers, and the archive's first size


def frame(number):
    return np.full((1, 1, 3), number, np.float32)


def run(client, numbers, first=1):
    return [
        client.push("job", frame(number), source="ci", seq=seq, verify_resend=True)["duplicate"]
        for seq, number in enumerate(numbers, first)
    ]


def assert_tells_reruns_from_new_renders(client):
    for seq in (1, 2, 700, LONG - 1024, LONG):
        refused = refusal(run, client, [-1], seq)
        assert refused.code == "exists" and f"other pixels as its push {seq};" in refused.message
    assert all(run(client, range(LONG)))
    assert client.status("job")["batches"] == LONG


def test_a_long_job_tells_reruns_from_new_renders_before_and_after_a_restart(daemon, client):
    assert not any(run(client, range(LONG)))
    assert_tells_reruns_from_new_renders(client)
    client.request("flush", job="job")
    assert len(state_file.read(daemon.state / "job.parity").archive) == LONG - 1024
    with Client(restart(daemon).socket) as client:
        assert_tells_reruns_from_new_renders(client)
        assert run(client, [LONG], LONG + 1) == [False]


def test_other_sources_do_not_push_a_named_ones_frames_out_of_memory(daemon, client):
    run(client, range(3))
    client.request("flush", job="job")
    with Client(restart(daemon).socket) as client:
        for number in range(3, 1100):
            client.push("job", frame(number))
        assert all(run(client, range(3)))
        assert refusal(run, client, [-1]).code == "exists"


def test_a_saved_job_is_plain_version_1_and_refuses_what_it_cannot_check(client, tmp_path):
    run(client, range(1100))
    (tmp_path / "job.parity").write_bytes(client.request("save", job="job").payload)
    assert len(state_file.read(tmp_path / "job.parity").archive) == 0
    client.request("load", (tmp_path / "job.parity").read_bytes(), job="job", replace=True)
    assert "no longer remembers" in refusal(run, client, [0]).message
    assert run(client, [1099], 1100) == [True]


@pytest.mark.parametrize(("first", "code"), [(np.nan, "nonfinite"), (1, "exists")])
def test_a_resend_that_is_not_finite_is_refused_and_changes_nothing(client, first, code):
    if code == "nonfinite":
        refusal(run, client, [first])
    else:
        run(client, [first])
    before = client.status("job")["nonfinite"]
    assert refusal(run, client, [np.nan]).code == code
    assert client.status("job")["nonfinite"] == before


def test_a_resend_of_another_kind_is_refused(client):
    run(client, [1])
    keys = {"source": "ci", "seq": 1, "verify_resend": True}
    assert refusal(client.push_sums, "job", frame(1), frame(1), 1, **keys).code == "mismatch"
