"""libparity's account of its pushes, one kind of trouble at a time. test_push_model.py mixes them."""

import contextlib
import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.daemons import frozen, restart
from support.pictures import noisy_frames
from support.product import wait_until

pytestmark = needs_library


def flat(value, side=64):
    return np.full((side, side, 3), value, np.float32)


def figures(daemon, job):
    status = daemon.json("status", job)
    return status["batches"], status["samples"], pytest.approx(status["mean"][0])


@pytest.fixture
def hasty(daemon):
    """Each of its pushes waits, though not for long."""
    with parity.connect(daemon.socket, timeout=2, synchronous=True) as client:
        yield client


def interrupt(daemon, job, call):
    """The call times out, and its push arrives afterwards."""
    before = daemon.json("status", job)["batches"]
    with frozen(daemon), pytest.raises(parity.TimedOutError):
        call()
    wait_until(lambda: daemon.json("status", job)["batches"] == before + 1)


def test_the_frame_after_a_timeout_counts_and_so_does_a_late_retry_once(daemon, hasty):
    hasty.push("job", flat(1))
    interrupt(daemon, "job", lambda: hasty.push("job", flat(2)))
    with pytest.raises(parity.NonFiniteError):
        hasty.push("job", flat(np.nan))
    with pytest.raises(parity.MismatchError):
        hasty.push("job", flat(1, side=8))
    hasty.push("job", flat(6))
    assert figures(daemon, "job") == (3, 3, 3)
    hasty.push("job", np.dstack([flat(2), flat(9)[..., 0]])[::-1])  # the same frame, laid out otherwise
    assert figures(daemon, "job") == (3, 3, 3) and hasty.counters().pushes == 3
    hasty.push("job", flat(2))
    assert figures(daemon, "job") == (4, 4, 2.75) and hasty.status("job").nonfinite == 1


def test_a_frame_that_differs_in_one_value_or_its_weight_is_no_retry(daemon, hasty):
    hasty.push("job", flat(1))
    interrupt(daemon, "job", lambda: hasty.push("job", flat(1)))
    nearly = flat(1)
    nearly[0, 0, 1] = 2
    hasty.push("job", nearly)
    hasty.push("job", flat(1), spp=2)
    assert figures(daemon, "job") == (4, 5, 1)


def test_a_loan_is_the_callers_alone_after_its_push_fails(daemon, hasty):
    loan = hasty.borrow_frame(64, 64)
    loan[:] = 1
    hasty.push("job", loan)
    loan = hasty.borrow_frame(64, 64)
    loan[:] = 3
    with frozen(daemon):
        with pytest.raises(parity.TimedOutError):
            hasty.push("job", loan)
        assert (loan == 3).all()
        loan[:] = 8
    wait_until(lambda: figures(daemon, "job") == (2, 2, 2))
    hasty.push("job", loan)
    shared = hasty.counters().shared
    hasty.push("job", flat(4))
    assert figures(daemon, "job") == (4, 4, 4) and hasty.counters().shared == shared + 1


def test_samples_added_to_a_film_after_a_timeout_join_the_earlier_ones_once(daemon, hasty):
    with hasty.film("job", 1, 1) as film:
        film.add(0, 0, (1, 1, 1))
        film.push()
        film.add(0, 0, (2, 2, 2))
        interrupt(daemon, "job", film.push)
        film.add(0, 0, (6, 6, 6))
        film.push()
    assert figures(daemon, "job") == (3, 3, 3)


def test_a_film_keeps_its_samples_unless_they_are_the_ones_with_nan(daemon, client):
    client.push("other", flat(1))
    loan = client.borrow_frame(64, 64)
    loan[:] = np.nan
    client.push("other", loan)
    with client.film("job", 1, 1) as film:
        film.add(0, 0, (1, 1, 1))
        film.push()
        daemon.ctl("seal", "job")
        film.add(0, 0, (3, 3, 3))
        with pytest.raises(parity.SealedError):
            film.push()
        daemon.ctl("seal", "job", "--undo")
        film.push()
        film.add(0, 0, (np.nan, 1, 1))
        with pytest.raises(parity.NonFiniteError, match="'job'"):
            film.push()
        film.push()
    assert figures(daemon, "job") == (2, 2, 2)
    with pytest.raises(parity.NonFiniteError, match="job 'other': an earlier push"):
        client.push("other", flat(1))


def push_totals(client, samples, mean=1):
    client.push_sums("job", flat(samples * mean, 8), flat(samples * mean**2, 8), samples, cumulative=True)


def test_refused_totals_go_with_the_next(daemon, client):
    push_totals(client, 4)
    daemon.ctl("seal", "job")
    with pytest.raises(parity.SealedError):
        push_totals(client, 8)
    daemon.ctl("seal", "job", "--undo")
    push_totals(client, 8)
    assert figures(daemon, "job") == (2, 8, 1)


def test_totals_start_over_with_their_job_and_go_on_with_its_file(daemon, client, tmp_path):
    push_totals(client, 64)
    daemon.ctl("drop", "job")
    push_totals(client, 64, mean=2)
    assert figures(daemon, "job") == (1, 64, 2)
    daemon.ctl("drop", "job")
    with pytest.raises(parity.NoJobError):
        client.drop("job")
    push_totals(client, 16)
    client.save("job", tmp_path / "job.parity")
    client.load("job", tmp_path / "job.parity", replace=True)
    push_totals(client, 20)
    client.save("job", tmp_path / "job.parity")
    client.drop("job")
    client.load("job", tmp_path / "job.parity")
    push_totals(client, 24)
    assert figures(daemon, "job") == (3, 24, 1)


@pytest.mark.parametrize("dropper", ["itself", "another"])
def test_warm_up_starts_over_after_a_drop(daemon, dropper):
    with parity.connect(daemon.socket, warmup=2) as client:
        for value in (9, 9, 1, 1):
            client.push("job", flat(value))
        client.sync()
        client.drop("job") if dropper == "itself" else daemon.ctl("drop", "job")
        for value in (9, 9, 2):
            client.push("job", flat(value))
    assert figures(daemon, "job") == (1, 1, 2)


def push_until_decided(client, gain):
    for frame in noisy_frames(gain, 200, shape=(8, 8, 3)):
        client.push("job", 1 + (frame - frame.mean()) / 100 + np.float32(gain - 1))
        client.sync()
        if (verdict := client.decision("job")) != "undecided":
            return verdict
    return "undecided"


def push_nan(daemon, client):
    with pytest.raises(parity.NonFiniteError):
        client.push("job", flat(np.nan, 8))


ENDS_OF_A_PASS = {
    "its own drop": lambda daemon, client: client.drop("job"),
    "another's drop": lambda daemon, client: daemon.ctl("drop", "job"),
    "a drop after a restart": lambda daemon, client: (client.flush(), restart(daemon).ctl("drop", "job")),
    "a crash": lambda daemon, client: restart(daemon),
    "NaN": push_nan,
    "another's NaN": lambda daemon, client: push_nan(daemon, parity.connect(daemon.socket)),
}


@pytest.mark.parametrize("end", ENDS_OF_A_PASS)
def test_a_pass_ends_with_the_frames_that_earned_it(daemon, client, end):
    client.attach("job", expected=1, tolerance=0.05)
    assert push_until_decided(client, 1) == "pass"
    ENDS_OF_A_PASS[end](daemon, client)
    wait_until(lambda: client.decision("job") == "undecided")
    if end in ("a drop after a restart", "a crash"):
        with pytest.raises(parity.LostError):
            client.sync()
    assert push_until_decided(client, 2) == "fail"


@pytest.mark.parametrize("end", ["drop", "refill", "NaN"])
def test_a_verdict_stands_through_a_pause_and_a_restart_but_ends_with_its_reference(daemon, client, end):
    def fill(seed):
        with parity.connect(daemon.socket) as other:
            for frame in noisy_frames(seed, 8, shape=(8, 8, 3)):
                other.push("ref", 1 + (frame - frame.mean()) / 100)

    fill(1)
    client.attach("job", ref="ref")
    assert push_until_decided(client, 2) == "fail"
    with frozen(daemon):
        assert client.decision("job") == client.decision("job") == "fail"
    assert client.counters().reconnects == 0
    fill(3)
    daemon.stop()
    daemon.start()
    client.sync()
    assert client.decision("job") == "fail"
    if end == "NaN":
        with parity.connect(daemon.socket) as other, pytest.raises(parity.NonFiniteError):
            other.push("ref", flat(np.nan, 8))
    else:
        daemon.ctl("drop", "ref")
    if end == "refill":
        fill(4)
    wait_until(lambda: client.decision("job") == "undecided")


def test_a_crash_does_not_clear_a_job_of_its_nan(daemon, client):
    client.push("job", flat(1, 8))
    client.flush()
    push_nan(daemon, client)
    assert restart(daemon).json("status", "job")["nonfinite"] == 1


def test_a_crash_costs_no_second_warm_up(daemon):
    with parity.connect(daemon.socket, warmup=2) as client:
        for value in (9, 9, 1):
            client.push("job", flat(value))
        restart(daemon)
        with pytest.raises(parity.LostError):
            client.sync()
        client.push("job", flat(2))
    assert figures(daemon, "job") == (1, 1, 2)


@pytest.mark.parametrize("mean", [2, np.nan])
def test_totals_that_change_under_the_same_count_are_refused(client, mean):
    push_totals(client, 4)
    push_totals(client, 4)
    with pytest.raises(parity.InvalidError, match="still 4"):
        push_totals(client, 4, mean)


@pytest.mark.parametrize("tries", [(1, 2), (2, 1), (3, 3)])
def test_runs_of_a_named_source_match_whatever_each_had_to_retry(daemon, tries):
    for attempts in tries:
        with parity.connect(daemon.socket, source="ci") as client:
            client.push("job", flat(1, 8))
            for _ in range(attempts):
                push_nan(daemon, client)
            client.push("job", flat(2, 8))
            client.push("job", flat(3, 8))
    assert figures(daemon, "job") == (3, 3, 2)


@pytest.mark.parametrize("labels", [{"spp": 8}, {"spp": 2}, {"spp": 4, "pair_index": 0}])
def test_a_rerun_with_other_labels_is_refused(daemon, labels):
    with parity.connect(daemon.socket, source="ci") as client:
        client.push("job", flat(1), spp=4)
        client.push("job", flat(2), spp=4)
    with parity.connect(daemon.socket, source="ci") as client, pytest.raises(parity.ExistsError):
        client.push("job", flat(1), **labels)


def test_two_live_clients_cannot_mix_their_renders_under_one_name(daemon):
    with parity.connect(daemon.socket, source="ci") as a, parity.connect(daemon.socket, source="ci") as b:
        for value in range(4):
            a.push("job", flat(value))
            a.sync()
            with pytest.raises(parity.ExistsError):
                b.push("job", flat(9))
    assert figures(daemon, "job") == (4, 4, 1.5)


def test_a_loss_is_told_to_its_own_job_and_a_sync_tells_of_every_job(daemon, client):
    names = [f"a-job-with-quite-a-long-name-{number}" for number in range(40)]
    client.push("safe", flat(1, 8))
    client.flush()
    for name in ["first", *names]:
        client.push(name, flat(1, 8), spp=3)
    client.sync()
    restart(daemon)
    client.push("safe", flat(1, 8))
    assert len(client.jobs()) == 1 and client.counters().lost_samples == 123
    with pytest.raises(parity.LostError, match=r"^job 'first' lost 1 push \(3 spp\); parityd"):
        client.push("first", flat(1, 8))
    told, more = "", True
    while more:
        with pytest.raises(parity.LostError) as raised:
            client.sync()
        told, more = told + str(raised.value), "more to report" in str(raised.value)
    assert [told.count(f"'{name}'") for name in ["first", *names]] == [0] + [1] * 40
    client.sync()


def test_a_flush_of_all_jobs_goes_past_a_missing_one_and_names_it_once(daemon, client):
    for job in "abc":
        client.push(job, flat(1, 8))
    daemon.ctl("drop", "b")
    with pytest.raises(parity.NoJobError, match="'b'"):
        client.flush()
    client.flush()
    assert [status["job"] for status in restart(daemon).json("status")["jobs"]] == ["a", "c"]


def test_closing_tells_of_a_loss_that_no_call_has_met(daemon, client):
    client.push("job", flat(1))
    restart(daemon)
    with pytest.raises(parity.LostError, match="'job'"):
        client.close()


def test_a_loss_is_told_though_a_loaded_file_brought_earlier_pushes(daemon, client, tmp_path):
    for value in range(5):
        client.push("job", flat(value))
    client.save("job", tmp_path / "job.parity")
    client.drop("job")
    client.load("job", tmp_path / "job.parity")
    client.push("job", flat(9))
    client.sync()
    restart(daemon)
    with pytest.raises(parity.LostError, match="lost 1 push "):
        client.sync()


def test_a_job_too_large_for_a_restarted_daemon_troubles_no_other(daemon, client):
    client.push("large", flat(1, 256))
    client.push("small", flat(1, 8))
    daemon.stop()
    daemon.flags = ("--memory-limit", "1M")
    daemon.start()
    client.push("small", flat(3, 8))
    with pytest.raises(parity.OutOfMemoryError, match="'large'"):
        client.push("large", flat(1, 256))
    client.flush()
    client.drop("large")
    assert [(status.job, status.batches) for status in client.jobs()] == [("small", 2)]


def test_a_reused_source_name_refuses_every_new_render(daemon):
    with parity.connect(daemon.socket, source="ci") as client:
        for value in (1, 2, 3):
            client.push("job", flat(value))
    with parity.connect(daemon.socket, source="ci") as client:
        client.push("job", flat(1))
        for value in range(10, 20):
            with pytest.raises(parity.ExistsError):
                client.push("job", flat(value))
    assert figures(daemon, "job") == (3, 3, 2)


def test_a_paused_daemon_holds_tiles_back_and_refuses_none(daemon, client):
    reached = []

    def put(number):
        tiles.put(number, 0, 0, flat(number, 8))

    def is_taken(number):
        try:
            put(number)
        except parity.LimitError as refusal:
            assert "of batch 0," in str(refusal)  # whose thread has yet to start
            return False
        return True

    def render_the_rest():
        for number in range(64, 300):
            reached.append(number)
            wait_until(functools.partial(is_taken, number))

    with client.tiles("job", 8, 8) as tiles, ThreadPoolExecutor(2) as threads:
        for number in range(1, 64):
            put(number)
        with frozen(daemon):
            renders = threads.submit(put, 0), threads.submit(render_the_rest)
            wait_until(lambda: 65 in reached)
        for render in renders:
            render.result()
    client.sync()
    assert figures(daemon, "job") == (300, 300, 149.5)


@pytest.mark.parametrize("again_as", [1, 2])
def test_a_batch_of_tiles_put_again_after_a_timeout_counts_once(daemon, hasty, again_as):
    with hasty.tiles("job", 8, 8) as tiles:
        tiles.put(0, 0, 0, flat(1, 8))
        tiles.put(1, 0, 0, flat(2, 8)[:4])
        interrupt(daemon, "job", lambda: tiles.put(1, 0, 4, flat(2, 8)[4:]))
        with pytest.raises(parity.InvalidError, match="already complete"):
            tiles.put(1, 0, 0, flat(5, 8))
        for y in (0, 4):
            tiles.put(again_as, 0, y, flat(2, 8)[:4])
        tiles.put(again_as + 1, 0, 0, flat(6, 8))
    assert figures(daemon, "job") == (3, 3, 3)


def test_reporting_a_loss_costs_no_batch_of_tiles(daemon, client):
    with client.tiles("job", 8, 8) as tiles:
        tiles.put(0, 0, 0, flat(1, 8))
        restart(daemon)
        tiles.put(1, 0, 0, flat(2, 8))
    with pytest.raises(parity.LostError, match="lost 1 push "):
        client.flush()
    assert figures(restart(daemon), "job") == (1, 1, 2)


def test_threads_that_repeat_each_failed_put_lose_no_batch(daemon):
    places, failures = [(n, y) for n in range(100) for y in (0, 4)], []

    def put(place):
        while True:
            try:
                return tiles.put(place[0], 0, place[1], flat(place[0], 8)[:4])
            except (parity.TimedOutError, parity.LimitError) as error:
                failures.append(error)

    client = wait_until(lambda: connect_or_none(daemon, timeout=0.2, synchronous=True))
    with client, client.tiles("job", 8, 8) as tiles, ThreadPoolExecutor(4) as threads:
        with frozen(daemon):
            puts = threads.map(put, places)
            wait_until(lambda: sum(isinstance(error, parity.TimedOutError) for error in failures) >= 6)
        list(puts)
    assert figures(daemon, "job") == (100, 100, 49.5)


def connect_or_none(daemon, **options):
    with contextlib.suppress(parity.TimedOutError):
        return parity.connect(daemon.socket, **options)
