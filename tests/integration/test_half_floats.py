"""Verdicts allow for what rounding to 16-bit floats can do, and for no more."""

import numpy as np
import pytest
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.dashboard import Dashboard

pytestmark = needs_library
Y, X = np.mgrid[:32, :48]
DISC = ((X - 24) ** 2 + (Y - 16) ** 2 < 100)[..., None]
# A hair either side of halfway between the two halves that are furthest apart for their size.
WORST = [scale * (1 + 2**-11 * off) for scale in (2**-14, 0.5, 1, 2**15) for off in (0.999, 1.001)]
SUBNORMAL = [170.49 * 2**-24, 500.51 * 2**-24]
SEQUENTIAL = {"method": "sequential"}


def feed(client, job, truth, kind, seed=1, count=24):
    """Like a furnace's frames, these have noise only where there is an object."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        frame = truth * np.where(DISC, rng.gamma(10000, 1 / 10000, (32, 48, 3)), 1)
        client.push(job, frame.astype(kind), 1024, pair_index=index)


@pytest.mark.parametrize("value", [0.18, 100.03, *WORST, *SUBNORMAL])
def test_a_correct_furnace_passes_and_one_1_percent_dark_fails(client, value):
    feed(client, "correct", value, np.float16)
    feed(client, "dark", 0.99 * value, np.float16)
    for options in (SEQUENTIAL, {"floor": 0.0}, {"floor": 0.0, "block": 5, "region": (3, 3, 40, 20)}):
        result = client.furnace("correct", value, **options)
        assert result.verdict == "pass", result
        assert result.difference.lower[0] <= 0 <= result.difference.upper[0]
        assert client.furnace("dark", value, **options).verdict == "fail"
    assert client.furnace("correct", value).verdict == "pass"


def test_the_same_values_as_floats_get_no_allowance(client):
    rounded = np.full((32, 48, 3), WORST[4], np.float16)
    for _ in range(8):
        client.push("half", rounded, 2**20)
        client.push("float", rounded.astype(np.float32), 2**20)
    for options in (SEQUENTIAL, {}):
        assert client.furnace("half", WORST[4], **options).verdict == "pass"
        assert client.furnace("float", WORST[4], **options).verdict == "fail"


def test_a_loss_of_a_fifth_of_a_percent_still_fails(client):
    feed(client, "job", 0.998, np.float16)
    assert [client.furnace("job", **options).verdict for options in (SEQUENTIAL, {})] == ["fail"] * 2


@pytest.mark.parametrize("options", [{}, SEQUENTIAL, {**SEQUENTIAL, "paired": True}])
@pytest.mark.parametrize("sign", [1, (-1) ** X[..., None]], ids=["positive", "signed"])
def test_a_comparison_with_floats_on_either_side(client, options, sign):
    # Signed, each pair of pixels nearly cancels, and both are rounded downwards.
    truth = np.where(sign > 0, 8 * (1 + 0.99 * 2**-11), -7.5 * (1 + 2**-11 * 0.54)) * np.ones((32, 48, 3))
    feed(client, "float", truth, np.float32, 1)
    feed(client, "half", truth, np.float16, 1 if options.get("paired") else 2)
    for sides in (("float", "half"), ("half", "float")):
        verdict = client.compare(*sides, **options).verdict
        assert verdict == "pass" if np.ndim(sign) == 0 else verdict != "fail"


def test_the_printed_bounds_hold_what_rounding_hid(client):
    truth = 1 + 0.99 * 2**-11
    for _ in range(8):
        client.push("job", np.full((32, 48, 3), truth, np.float16), 2**20)
    result = client.furnace("job", 1, **SEQUENTIAL)
    assert result.verdict == "pass"
    assert result.difference.upper[0] >= truth - 1 and result.scales[-1].bound >= truth - 1


@pytest.mark.parametrize(("value", "options"), [(1e-6, {}), (1, {"tolerance": 2e-4})])
def test_halves_too_coarse_for_the_tolerance_stay_undecided_and_say_why(client, value, options):
    feed(client, "job", value, np.float16)
    result = client.furnace("job", value, **SEQUENTIAL, **options)
    assert result.verdict == "undecided" and "half" in result.warning_codes
    assert "more pushes" not in str(result)


def test_an_attached_question(client):
    client.attach("job", expected=0.18)
    feed(client, "job", 0.18, np.float16)
    client.sync()
    assert client.decision("job") == "pass"


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_the_heat_map_shows_no_rounding(start_daemon, method):
    dashboard = Dashboard(start_daemon("--http", "127.0.0.1:0", "--no-state"))
    with parity.connect(dashboard.daemon.socket) as client:
        feed(client, "job", WORST[4], np.float16)
    head, floats = dashboard.snapshot(f"/api/v1/verdict?test=job&expected={WORST[4]}&method={method}")
    assert np.abs(floats[: len(floats) // 2]).max() < 1.5
    assert all(abs(then["difference"][0]) < then["bound"][0] for then in head["past"][3:])
