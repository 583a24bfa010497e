"""Films whose pixels have unequal numbers of samples."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import state_file
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.daemons import frozen
from support.product import LIBPARITY, run

pytestmark = needs_library

SIDE = 16
LEFT = np.tile(np.arange(SIDE) < SIDE // 2, (SIDE, 1))

# Python would take a second for what this adds in a millisecond.
ADD_ALL = """
typedef int adder(void *film, unsigned x, unsigned y, const float *rgb);
int add_all(adder *add, void *film, const long *counts, const float *rgb)
{
    int code = 0;
    for (unsigned pixel = 0; pixel < SIDE * SIDE; pixel++)
        for (long n = counts[pixel]; n > 0; n--, rgb += 3)
            code |= add(film, pixel % SIDE, pixel / SIDE, rgb);
    return code;
}
"""


@pytest.fixture(scope="module")
def add(tmp_path_factory):
    """Adds counts[y, x] samples to each pixel, and gives them as a list for each."""
    built = tmp_path_factory.mktemp("film") / "add_all.so"
    built.with_suffix(".c").write_text(ADD_ALL)
    run(
        "cc",
        "-shared",
        "-fPIC",
        f"-DSIDE={SIDE}",
        built.with_suffix(".c"),
        "-o",
        built,
        env={"LD_PRELOAD": ""},
    )
    add_all, add_one = ctypes.CDLL(built).add_all, ctypes.CDLL(LIBPARITY).parity_film_add

    def add(film, counts, rng, mean=1.0):
        """A sample has the variance mean^2 / 4."""
        counts = np.broadcast_to(counts, (SIDE, SIDE)).astype(ctypes.c_long)
        rgb = rng.gamma(4, mean / 4, (counts.sum(), 3)).astype("f4")
        assert add_all(add_one, ctypes.c_void_p(film._handle), counts.ctypes, rgb.ctypes) == 0
        return lambda: np.split(rgb.astype("f8"), np.cumsum(counts)[:-1])

    return add


def estimates(samples):
    pairs = [(each.mean(0), each.var(0, ddof=1) / len(each)) for each in samples]
    return np.swapaxes(pairs, 0, 1).reshape(2, SIDE, SIDE, 3)


def test_each_pixel_keeps_its_own_mean_and_the_variance_of_that_mean(client, add):
    rng = np.random.default_rng(0)
    with client.film("job", SIDE, SIDE) as film:
        samples = add(film, np.where(LEFT, 4, 400), rng)()
        film.push()
        assert_allclose(client.picture("job"), estimates(samples), rtol=1e-9)
        assert client.status("job").samples == 202
        later = add(film, np.where(LEFT, 12, 1200), rng)()
        film.push()
    pooled = estimates([np.concatenate(both) for both in zip(samples, later, strict=True)])
    assert_allclose(client.picture("job").mean, pooled[0], rtol=1e-12)
    assert client.status("job").samples == 4 * 202


def test_an_equal_film_has_the_bits_of_its_sums(client, add):
    rng = np.random.default_rng(1)
    with client.film("film", SIDE, SIDE) as film:
        for count in (3, 1, 7):
            samples = np.reshape(add(film, count, rng)(), (SIDE, SIDE, count, 3))
            film.push()
            client.push_sums("sums", samples.cumsum(2)[:, :, -1], (samples**2).cumsum(2)[:, :, -1], count)
    assert_array_equal(client.picture("film"), client.picture("sums"))


def test_unequal_layers_are_rescaled_alike(client):
    with client.film("job", 2, 1, {"depth": 1, "bands": 4}) as film:
        for x, value in [(0, 1), (0, 3), *((1, value) for value in (2, 2, 2, 4, 4, 4))]:
            film.add(x, 0, value * np.arange(1, 6))
        film.push()
    both = np.concatenate([client.picture("job", name) for name in ("depth", "bands")], 3)
    assert_allclose(both[:, 0], [np.outer([2, 3], np.arange(1, 6)), np.outer([1, 0.2], np.arange(1, 6) ** 2)])


def test_a_pixel_without_a_sample_is_named_and_the_others_stay(client, add):
    rng, counts = np.random.default_rng(2), np.full((SIDE, SIDE), 3)
    counts[2, 5] = counts[9, 1] = 0
    with client.film("job", SIDE, SIDE) as film:
        first = add(film, counts, rng)()
        with pytest.raises(parity.InvalidError, match=r"2 pixels have no sample.*\(5, 2\)"):
            film.push()
        assert client.jobs() == []
        second = add(film, 2, rng)()
        film.push()
    assert_allclose(client.picture("job"), estimates(map(np.concatenate, zip(first, second, strict=True))))


def test_unequal_samples_outlast_a_refusal_and_count_once_after_a_timeout(daemon, add):
    rng, counts = np.random.default_rng(3), np.where(LEFT, 2, 6)
    with parity.connect(daemon.socket, timeout=1) as client, client.film("job", SIDE, SIDE) as film:
        samples = [add(film, counts, rng)()]
        film.push()
        client.seal("job")
        samples.append(add(film, counts, rng)())
        with pytest.raises(parity.SealedError):
            film.push()
        client.seal("job", False)
        samples.append(add(film, counts, rng)())
        with frozen(daemon), pytest.raises(parity.TimedOutError):
            film.push()
        samples.append(add(film, counts, rng)())
        film.push()
        assert_allclose(
            client.picture("job").mean, estimates(map(np.concatenate, zip(*samples, strict=True)))[0]
        )
        assert (client.status("job").batches, client.status("job").samples) == (3, 16)


# Each gives the counts of push number k.
SCHEDULES = {
    "4 beside 100": lambda k, rng: np.where(LEFT, 4, 100),
    "1 beside 32": lambda k, rng: np.where(LEFT, 1, 32),
    "random": lambda k, rng: rng.integers(1, 17, (SIDE, SIDE)),
    "half converges": lambda k, rng: np.where(LEFT & (k > 0), 1, 16),
    "all thin out": lambda k, rng: np.where(LEFT, 1, 8) if k else 32,
    "half is found noisy": lambda k, rng: np.where(LEFT, 2, 2 + 6 * k),
}
PUSHES, TRIALS = 10, 30


def render(client, add, schedule, rng, mean=1.0):
    """Gives the sequential verdict after each push."""
    with client.film("job", SIDE, SIDE) as film:
        for k in range(PUSHES):
            add(film, schedule(k, rng), rng, mean)
            film.push()
            yield client.furnace("job", 1, method="sequential").verdict


def variance_by_spread(client, path):
    """Of each 8x8 block's mean, as the sequential method has it."""
    with path.open("wb") as file:
        client.save("job", file)
    state = state_file.read(path)
    return state.cell_moments[1][0] / ((PUSHES - 1) * state.samples)


@pytest.mark.parametrize("name", SCHEDULES)
def test_both_methods_are_calibrated_and_find_a_bias(client, add, name, tmp_path):
    rng = np.random.default_rng(list(name.encode()))
    pictures, spreads, alarms = [], [], np.zeros(2, int)
    for _ in range(TRIALS):
        verdicts = list(render(client, add, SCHEDULES[name], rng))
        alarms += "fail" in verdicts, client.furnace("job", 1).verdict == "fail"
        pictures.append(client.picture("job"))
        spreads.append(variance_by_spread(client, tmp_path / "job.parity"))
        client.drop("job")
    # At the budget of 1%, three alarms in 30 trials have a chance of 0.3%.
    assert (alarms <= 2).all()
    mean, variance = np.swapaxes(pictures, 0, 1)
    for column, half in enumerate((LEFT, ~LEFT)):
        # Of 11,520 values, so the ratio is known to about 1.5%.
        assert variance[:, half].mean() / np.square(mean[:, half] - 1).mean() == pytest.approx(1, abs=0.07)
        # Known to about 4%. It may err high where counts fall, but never low.
        assert 0.85 < np.mean(spreads, 0)[:, column].mean() / (variance[:, half].mean() / 64) < 1.5

    assert "fail" in list(render(client, add, SCHEDULES[name], rng, mean=1.1))
    assert client.furnace("job", 1).verdict == "fail"
