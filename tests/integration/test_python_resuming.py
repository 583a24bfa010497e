"""A new client's running totals, pushed to a job that may already have their samples."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.picture_files import decode
from support.pictures import noisy_frames

pytestmark = needs_library

SPP = 16


def as_average(client, frames):
    client.push("job", frames.mean(0), SPP * len(frames), running=True)


def as_layers(client, frames):
    average = frames.mean(0)
    layers = {"Z": np.ones(average.shape[:2]), "Combined": np.dstack([average, average])[::-1]}
    client.push("job", layers, SPP * len(frames), running=True)


def as_scalar(client, frames):
    client.push("job", frames.mean(0)[..., 0], SPP * len(frames), running=True)


def as_sums(client, frames):
    # Exponential samples have a mean square of twice their squared mean.
    sums = SPP * frames.sum(0)
    client.push_sums("job", sums, 2 * SPP * (frames**2).sum(0), SPP * len(frames), cumulative=True)


def render(seed, **options):
    return np.array(noisy_frames(seed, 32, **options), float)


def outcome(daemon, frames, counts, push=as_average, **options):
    """Of a new client that pushes the totals after each count of frames."""
    with parity.connect(daemon.socket, **options) as client, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            for count in counts:
                push(client, frames[:count])
        except parity.ExistsError as error:
            assert "twice" in str(error) and "warmup 1" in str(error)
            return "refused"
    assert len(caught) <= 1
    assert all(each.category is parity.RunningWarning and "resumed" in str(each.message) for each in caught)
    return "warned" if caught else "taken"


@pytest.mark.parametrize("push", [as_average, as_layers, as_scalar])
def test_a_resumed_render_is_refused_and_the_advice_counts_it_once(daemon, client, push):
    frames = render(1)
    assert outcome(daemon, frames, range(1, 17), push) == "taken"
    for first, source in [(17, None), (20, None), (16, None), (14, None), (17, "new")]:
        assert outcome(daemon, frames, [first], push, source=source) == "refused"
    assert client.status("job").samples == 16 * SPP
    assert outcome(daemon, frames, range(16, 33), push, warmup=1) == "taken"
    status = client.status("job")
    assert (status.batches, status.samples) == (32, 32 * SPP)
    assert_allclose(status.mean[0], frames[..., 0].mean(), 1e-6)


def test_resumed_sums_warn_unless_the_advice_is_taken(daemon, client):
    outcome(daemon, render(1), range(1, 17), as_sums)
    assert outcome(daemon, render(1), range(16, 25), as_sums, warmup=1) == "taken"
    assert client.status("job").samples == 24 * SPP
    assert outcome(daemon, render(1), range(25, 33), as_sums) == "warned"


@pytest.mark.parametrize("push", [as_average, as_sums])
@pytest.mark.parametrize("first", [1, 2, 12, 16, 17, 32])
def test_another_seed_is_taken_whatever_its_first_total(daemon, client, push, first):
    outcome(daemon, render(1), range(1, 17), push)
    assert outcome(daemon, render(2), range(first, 33), push) == "taken"
    assert client.status("job").samples == 48 * SPP


def test_many_workers_are_never_refused(daemon, client):
    assert {outcome(daemon, render(seed), [1, 2, 3]) for seed in range(6)} == {"taken"}
    assert "refused" not in {outcome(daemon, render(seed), [30, 31, 32]) for seed in range(6, 12)}
    assert client.status("job").samples == 6 * 35 * SPP


def test_fireflies_and_noise_free_pixels_mislead_neither_way(daemon):
    renders = [render(seed) for seed in (1, 2)]
    for seed, frames in enumerate(renders):
        frames += 1e4 * (np.random.default_rng(seed).random(frames.shape) < 0.002)
        frames[:, :24] = 0.3
    outcome(daemon, renders[0], range(1, 17))
    assert [outcome(daemon, frames, [17]) for frames in renders] == ["refused", "taken"]


@pytest.mark.parametrize("push", [as_average, as_sums])
@pytest.mark.parametrize(
    ("workers", "earlier", "first", "shape"),
    [(1, [8], 16, (32, 48, 3)), (3, range(1, 9), 9, (32, 48, 3)), (1, range(1, 9), 9, (4, 4, 3))],
    ids=["one push", "several sources", "a tiny picture"],
)
def test_it_warns_once_where_it_cannot_tell(daemon, push, workers, earlier, first, shape):
    for seed in range(workers):
        outcome(daemon, render(seed, shape=shape), earlier, push)
    assert outcome(daemon, render(0, shape=shape), range(first, first + 3), push) == "warned"


def test_a_named_source_may_run_again_from_its_start(daemon, client):
    for last in (16, 32):
        assert outcome(daemon, render(1), range(15, last + 1), source="worker") == "taken"
    assert client.status("job").samples == 32 * SPP


def test_totals_that_do_not_fit_the_job_are_refused_for_that(daemon):
    outcome(daemon, render(1), range(1, 17))
    for frames, push in [(render(1)[:, :8], as_average), (render(1), as_sums), (render(1), as_layers)]:
        with pytest.raises(parity.MismatchError):
            outcome(daemon, frames, [17], push)


@pytest.mark.parametrize(
    "name", ["cycles/caustic/baseline", "cycles/cornell/sample_offset", "pbrt/cornell/zsobol"]
)
def test_real_renders(shared, daemon, name):
    frames = np.array([decode(path)[0] for path in sorted((shared / "data" / name).glob("*.exr"))[:33]])
    outcome(daemon, frames, range(1, 17))
    assert [outcome(daemon, each, [17]) for each in (frames, frames[16:])] == ["refused", "taken"]
