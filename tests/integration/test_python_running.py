"""Running averages, which libparity turns into batches."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.daemons import frozen

pytestmark = [needs_library, pytest.mark.filterwarnings("error")]

ONES = np.ones((4, 6, 3), "f4")


@pytest.mark.parametrize("seed", range(10))
def test_running_averages_equal_their_batches(daemon, client, seed):
    rng = np.random.default_rng(seed)
    widths = {"RGB": 3} if seed % 2 else {"RGB": 3, "depth": 1, "bands": 7}
    weights = [rng.choice([1, 500]), *rng.integers(1, 9, 11)]
    size = rng.integers(1, 80, 2)
    sums, total = dict.fromkeys(widths, 0), 0
    with parity.connect(daemon.socket, inline_only=seed % 3 == 0, warmup=seed % 4 == 0) as pusher:
        for number, spp in enumerate(weights):
            batch = {
                name: rng.normal(1, spp**-0.5, (*size, width)).astype("f4") for name, width in widths.items()
            }
            sums, total = {name: sums[name] + spp * batch[name].astype("f8") for name in widths}, total + spp
            order = rng.permutation(list(widths)).tolist()
            pusher.push("batches", batch, spp, pair_index=number)
            for _ in range(rng.integers(1, 3)):
                average = {name: sums[name] / total for name in order}
                pusher.push("running", average, spp=total, running=True, pair_index=number)
    ours, theirs = client.status("running"), client.status("batches")
    assert (ours.batches, ours.samples, ours.running_averages) == (theirs.batches, theirs.samples, False)
    for name in widths:
        # Two averages are each within 2^-24 of theirs, and a batch of one sample magnifies that by the total.
        assert_allclose(client.picture("running", name), client.picture("batches", name), atol=2e-7 * total)


def test_tiles_and_borrowed_frames_may_be_running_averages(client):
    with client.tiles("tiles", 6, 4, 4, running=True) as tiles:
        for number, average in enumerate([1, 2, 3]):  # of the batches 1, 3 and 5
            tiles.put(number, 0, 2, average * ONES[2:])
            tiles.put(number, 0, 0, average * ONES[:2])
            loan = client.borrow_frame(6, 4)
            loan[:] = average
            client.push("loan", loan, 4 * number + 4, running=True)
    for job in ("tiles", "loan"):
        assert_allclose(client.picture(job), [3 * ONES, 4 / 3 * ONES])
        assert client.status(job).samples == 12


def test_a_later_average_of_tiles_makes_up_for_those_that_failed(client):
    with client.tiles("job", 6, 4, running=True) as tiles:
        tiles.put(0, 0, 0, ONES)
        client.seal("job")
        for number in (1, 2):
            with pytest.raises(parity.SealedError):
                tiles.put(number, 0, 0, (number + 1) * ONES)
        client.seal("job", False)
        for number in (1, 2, 3, 1):
            tiles.put(number, 0, 0, (number + 1) * ONES)
    status = client.status("job")
    assert (status.batches, status.samples, status.mean) == (3, 4, (4, 4, 4))


@pytest.mark.parametrize(
    ("frame", "total", "error", "words"),
    [
        (2 * ONES, 4, parity.InvalidError, "running average fell from 8 samples to 4"),
        (3 * ONES, 8, parity.InvalidError, "running average changed, but the count is still 8"),
        (ONES[:2], 12, parity.MismatchError, "6x2"),
        ({"RGB": ONES, "N": ONES}, 12, parity.MismatchError, "this push has N"),
        (np.nan * ONES, 12, parity.NonFiniteError, "NaN"),
        (3e38 * ONES, 12, parity.NonFiniteError, "Inf"),
    ],
)
def test_what_cannot_be_a_later_average_is_refused_and_the_next_brings_all(
    client, frame, total, error, words
):
    client.push("job", ONES, 4, running=True)
    client.push("job", 2 * ONES, 8, running=True)
    with pytest.raises(error, match=words):
        client.push("job", frame, total, running=True)
    with pytest.raises(parity.MismatchError, match="one kind of push"):
        client.push_sums("job", ONES, ONES, 12, cumulative=True)
    client.push("job", 5 * ONES, 16, running=True)
    status = client.status("job")
    assert (status.batches, status.samples, status.mean) == (3, 16, (5, 5, 5))


def test_an_interrupted_average_counts_once_and_a_dropped_job_starts_over(daemon):
    with parity.connect(daemon.socket, timeout=1) as client:
        client.push("job", ONES, 1, running=True)
        with frozen(daemon), pytest.raises(parity.TimedOutError):
            client.push("job", 2 * ONES, 2, running=True)
        client.push("job", 2 * ONES, 2, running=True)
        client.push("job", 3 * ONES, 3, running=True)
        assert client.status("job").batches == 3
        assert client.status("job").mean == (3, 3, 3)
        client.drop("job")
        client.push("job", 7 * ONES, 2, running=True)
        assert (client.status("job").samples, client.status("job").mean) == (2, (7, 7, 7))


def test_ids_are_no_averages_so_their_changes_are_not_magnified(client):
    for total, code in [(1000, 1e38), (1001, -1e38)]:
        client.push("job", {"RGB": ONES, "CryptoObject00": code * ONES}, total, running=True)
    assert (client.status("job").batches, client.status("job").nonfinite) == (2, 0)


def warnings_of(client, frames):
    """The total of each frame that was warned of, with the message."""
    found = {}
    for frame, total in frames:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            client.push("job", frame, total, running=True)
        for warning in caught:
            assert (warning.category, warning.filename) == (parity.RunningWarning, __file__)
            found[total] = str(warning.message)
    assert client.counters().coarse == len(found)
    return found


def noisy_averages(totals, sigma=0.3, dtype="f4"):
    """Around 0.75, where float32 values are 6e-8 apart, and half floats 5e-4."""
    rng, average, before = np.random.default_rng(0), np.zeros((32, 32, 3)), 0
    for total in totals:
        batch = rng.normal(0.75, sigma / np.sqrt(total - before), average.shape)
        average, before = average + (batch - average) * (total - before) / total, total
        yield average.astype(dtype), total


def verdict_warns(client):
    return "coarse" in client.furnace("job", 0.75).warning_codes


# One more sample moves an average of N by sigma / N. The warning comes when that is about two spacings.
@pytest.mark.parametrize(
    ("first", "dtype", "warns"),
    [
        (1, "f4", False),
        (500_000, "f4", False),
        (10_000_000, "f4", True),
        (1_000_000_000, "f4", True),
        (40, "f2", False),
        (1000, "f2", True),
    ],
)
def test_it_warns_when_rounding_rivals_the_noise(client, first, dtype, warns):
    found = warnings_of(client, noisy_averages(range(first, first + 6), dtype=dtype))
    assert len(found) == 5 * warns and verdict_warns(client) == warns
    assert all(("16-bit" if dtype == "f2" else "float32") in message for message in found.values())


def test_an_average_that_has_stopped_moving_warns_and_larger_steps_do_not(client):
    totals = [1, 2, 10**12 - 10**11, 10**12, 10**12 + 1]
    assert list(warnings_of(client, noisy_averages(totals))) == totals[-1:]


@pytest.mark.parametrize("noisy_rows", [0, 4])
def test_pixels_without_noise_do_not_warn_though_their_last_bit_wanders(client, noisy_rows):
    constant = np.random.default_rng(1).random((32, 32, 3), "f4")

    def frames():
        for noisy, total in noisy_averages([1, 2, 3, *range(100_000, 100_020)]):
            frame = constant * np.float32(total) * np.float32(1 / total)
            frame[:noisy_rows] = noisy[:noisy_rows]
            yield frame, total

    assert len({frame[-1].tobytes() for frame, _ in frames()}) > 10
    assert not warnings_of(client, frames()) and not verdict_warns(client)


def test_a_constant_average_is_its_own_batch_however_many_samples_it_has(client):
    frame = np.random.default_rng(2).random((4, 6, 3), "f4")
    assert not warnings_of(client, [(frame, 10**9 + i) for i in range(3)])
    assert_array_equal(client.picture("job"), [frame, 0 * frame])


def test_the_warning_names_its_layer(client):
    totals = range(100_000, 100_002)
    pairs = zip(noisy_averages(totals), noisy_averages(totals, sigma=0.003), strict=True)
    found = warnings_of(
        client, [({"RGB": loud, "albedo": quiet}, total) for (loud, total), (quiet, _) in pairs]
    )
    assert "job 'job'" in found[100_001] and "layer 'albedo'" in found[100_001]
