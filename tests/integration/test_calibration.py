"""A quick, seeded part of tests/bench/calibration.py, and large noisy furnaces."""

import numpy as np
import pytest
from bench import calibration, layers
from reference.scenarios import noise
from support.binding import parity
from support.wire import Client

pytestmark = pytest.mark.slow
TRIALS = 100
FEW = 20  # enough to show a rule that is broken; the benchmark measures the rates


@pytest.mark.parametrize(
    "name", ["independent", "denoise7", "shared_patch", "fireflies", "unseen_declared", "furnace", "unequal"]
)
def test_false_alarms_are_at_most_one_percent(name):
    verdicts = calibration.verdicts(name, TRIALS)
    assert calibration.ever(verdicts["sequential"], "f") <= TRIALS / 100
    assert calibration.ever(verdicts["paired"], "f") <= TRIALS / 100


@pytest.mark.parametrize("name", ["overall", "cell8", "furnace_overall"])
def test_a_bias_just_outside_the_tolerance_passes_at_most_two_percent(name):
    letters = calibration.verdicts(name, TRIALS)["sequential"]
    assert calibration.ever(letters, "p") <= 2 * TRIALS / 100
    assert calibration.ever(letters, "f") > TRIALS / 2


@pytest.mark.parametrize("name", ["pareto", "jitter", "stratified_flat"])
def test_so_are_they_under_the_hardest_noise(name):
    assert calibration.ever(calibration.verdicts(name, FEW, ["sequential"])["sequential"], "f") <= 1


@pytest.mark.parametrize("name", ["unseen_twice", "sparse_twice", "unequal_twice"])
def test_so_are_the_regression_methods_with_one_estimator(name):
    assert calibration.ever(calibration.verdicts(name, FEW, ["regression"])["regression"], "f") <= 1


@pytest.mark.parametrize(
    ("name", "most"), [("extra_1", 1), ("extra_5", 1), ("far_extra_1", 0), ("far_overall", 0)]
)
def test_light_beyond_the_tolerance_does_not_pass(name, most):
    assert calibration.ever(calibration.verdicts(name, FEW, ["sequential"])["sequential"], "p") <= most


@pytest.mark.parametrize("size", [(1080, 1920), (2160, 3840)], ids=["1080p", "4K"])
def test_a_correct_noisy_furnace_passes(start_daemon, size):
    daemon = start_daemon("--no-state")
    rng = np.random.default_rng(size)
    with Client(daemon.socket) as client:
        for _ in range(64):
            client.push("furnace", noise(rng, 256, (*size, 3)), samples=256)
            verdict = daemon.json("furnace", "furnace", "--method=sequential", expect=None)["verdict"]
            if verdict != "undecided":
                break
    assert verdict == "pass"


@pytest.mark.parametrize("scenario", layers.SCENARIOS)
def test_39_equal_channels_raise_at_most_one_percent_false_alarms(daemon, scenario):
    with parity.connect(daemon.socket) as client:
        assert max(layers.false_alarms(client, scenario, TRIALS).values()) <= TRIALS / 100
