import dataclasses
import math
import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.pictures import noisy_frames

pytestmark = needs_library


@pytest.fixture
def jobs(client):
    """`ref` and `same` converge to 1; `patch` is brighter in the 8x8 block at (16, 8)."""
    truth = np.ones((32, 48, 3))
    truth[8:16, 16:24] = 1.3
    for seed, (job, value) in enumerate({"ref": 1.0, "same": 1.0, "patch": truth}.items()):
        for index, frame in enumerate(noisy_frames(seed, 24, value, spp=256)):
            client.push(job, frame, 256, pair_index=index)
    client.sync()
    return client


def as_json(value):
    if dataclasses.is_dataclass(value) or isinstance(value, SimpleNamespace):
        return {name: as_json(member) for name, member in vars(value).items() if member is not None}
    if isinstance(value, tuple):
        return [as_json(member) for member in value]
    return None if isinstance(value, float) and math.isnan(value) else value


@pytest.mark.parametrize("operands", [("compare", "ref", "patch"), ("furnace", "patch"), ("furnace", "same")])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"block": 4, "z": 2.0, "max_fail": 0.2, "floor": 0.001},
        {"method": "sequential"},
        {"method": "sequential", "tolerance": 0.05, "alpha": 0.001, "finest": 16, "max_sample": 30},
    ],
)
def test_a_result_has_the_keys_and_values_of_parityctls_json(daemon, jobs, operands, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    theirs = daemon.json(*operands, *flags, expect=None)
    ours = as_json(getattr(jobs, operands[0])(*operands[1:], **options))
    assert ours == {key: value for key, value in theirs.items() if key not in ("ref", "test")}


def test_a_status_has_the_keys_and_values_of_parityctls_json(daemon, jobs):
    ours, theirs = as_json(jobs.status("ref")), daemon.json("status", "ref")
    assert ours.pop("idle_seconds") <= theirs.pop("idle_seconds")
    assert ours == theirs


def test_a_result_is_true_only_for_a_pass_and_explains_itself(jobs):
    passed, failed = jobs.compare("ref", "same"), jobs.compare("ref", "patch", method="sequential")
    undecided = jobs.compare("ref", "same", method="sequential", tolerance=1e-4)
    assert [result.verdict for result in (passed, failed, undecided)] == ["pass", "fail", "undecided"]
    assert [bool(result) for result in (passed, failed, undecided)] == [True, False, False]
    assert str(failed).startswith("FAIL") and "brighter in the 8x8 at (16, 8)" in str(failed)
    assert "more batches" in str(undecided)
    with pytest.raises(dataclasses.FrozenInstanceError):
        failed.verdict = "pass"


def test_region_mask_colour_and_switches_reach_the_daemon(jobs):
    assert jobs.compare("ref", "patch", region=(24, 0, 24, 32))
    assert not jobs.compare("ref", "patch", region=(16, 8, 8, 8))
    mask = np.full((48, 32), 256).T
    mask[8:16, 16:24] = 0
    assert jobs.compare("ref", "patch", mask=mask).pixels == 48 * 32 - 64
    assert jobs.compare("ref", "patch", mask=mask) and not jobs.compare("ref", "patch", mask=mask == 0)
    assert jobs.furnace("same") and jobs.furnace("same", (1, 1, 1.1)).worst.channel == 2
    assert jobs.compare("ref", "same", method="sequential", paired=True).pairs == 24
    with pytest.raises(parity.NonFiniteError):
        jobs.push("same", np.full((32, 48, 3), np.inf))
    assert not jobs.furnace("same") and jobs.furnace("same", allow_nonfinite=True)


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda c: c.compare("ref", "absent"), parity.NoJobError, "absent"),
        (lambda c: c.compare(None, "same"), TypeError, "NoneType"),
        (lambda c: c.compare("ref", "same", tolerence=0.1), TypeError, "tolerence.*tolerance"),
        (lambda c: c.compare("ref", "same", tolerance=0), parity.InvalidError, "tolerance"),
        (lambda c: c.compare("ref", "same", method="best"), parity.InvalidError, "best"),
        (lambda c: c.compare("ref", "same", region=(0, 0, 0, 0)), parity.InvalidError, "region"),
        (lambda c: c.compare("ref", "same", mask=np.ones((2, 2))), parity.MismatchError, "mask"),
        (lambda c: c.furnace("same", (1, 1)), parity.InvalidError, "expected"),
        (lambda c: (c.push("one", np.ones((8, 8, 3))), c.furnace("one")), parity.TooFewError, "one"),
        (lambda c: c.attach("same"), parity.InvalidError, "either"),
        (lambda c: c.attach("same", ref="ref", method="block"), parity.InvalidError, "sequential"),
        (lambda c: c.load("new", "/nonexistent.parity"), parity.FileError, "nonexistent.parity"),
        (lambda c: c.load("new", __file__), parity.FormatError, "state file"),
        (lambda c: c.dashboard_url(), parity.InvalidError, "--http"),
    ],
)
def test_a_bad_request_names_its_cause(jobs, misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(jobs)


@pytest.mark.parametrize("question", [{"ref": "ref"}, {"expected": 1}])
def test_an_attached_question_stops_a_render_early(jobs, question):
    jobs.attach("bright", **question)
    assert jobs.decision("bright") == "undecided"
    for frame in noisy_frames(9, 24, truth=1.2):
        jobs.push("bright", frame, 16)
        jobs.sync()
        if jobs.decision("bright") != "undecided":
            break
    assert jobs.decision("bright") is parity.Verdict.FAIL and jobs.status("bright").batches < 12


def test_jobs_are_saved_loaded_sealed_and_dropped(daemon, jobs, tmp_path):
    jobs.save("ref", tmp_path / "é.parity")
    with (tmp_path / "open.parity").open("w+b") as file:
        jobs.save("ref", file)
        jobs.load("copy", file)
    with pytest.raises(parity.ExistsError):
        jobs.load("same", tmp_path / "é.parity")
    jobs.load("same", str(tmp_path / "é.parity"), replace=True)
    for job in ("copy", "same"):
        assert_array_equal(jobs.picture(job), jobs.picture("ref"))
    for sealed in (True, False):
        jobs.seal("ref", sealed)
        assert jobs.status("ref").sealed is sealed
    jobs.drop("patch")
    with parity.connect(daemon.socket) as other:
        other.load("brief", tmp_path / "é.parity", temporary=True)
        token = jobs.wait("brief")
    assert jobs.wait("brief", token=token, timeout=30) == 0
    assert [status.job for status in jobs.jobs()] == ["copy", "ref", "same"]


def test_wait_wakes_at_a_push_times_out_and_yields_to_signals(daemon, client):
    assert client.wait("job", timeout=0.01) == 0
    with parity.connect(daemon.socket) as other:
        pusher = threading.Timer(0.05, other.push, ("job", np.ones((1, 1, 3))))
        pusher.start()
        token = client.wait("absent", "job", timeout=30)
        pusher.join()
    assert token != 0 and client.wait("job", token=token, timeout=0) == token
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            client.wait("job", token=token)
    finally:
        signal.signal(signal.SIGALRM, before)


def test_a_stalled_daemon_is_a_timeout(daemon):
    with parity.connect(daemon.socket, timeout=1) as connected:
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(TimeoutError):
                connected.jobs()
        finally:
            daemon.process.send_signal(signal.SIGCONT)
