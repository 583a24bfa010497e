"""What a pass takes and what it claims, on whole pictures and on the cells that a selection cuts."""

from functools import partial

import numpy as np
import pytest
from bench.reorderings import first_verdict, frames_in, sets_in
from support.binding import client_fixture, needs_library  # noqa: F401
from support.renders import batches, feed, looks, start_again

pytestmark = needs_library
FLAT = np.ones((48, 64, 3))


def feed_real(client, folder):
    feed(client, 48, ref=frames_in(folder.parent / "baseline"), test=frames_in(folder))
    return partial(client.compare, "ref", "test", method="sequential")


@pytest.mark.parametrize(
    ("scene", "variants", "tolerance"),
    [
        ("cornell", ["bdpt", "simplepath", "zsobol"], 0.015),
        ("medium", ["again", "bdpt"], 0.017),
        ("caustic", ["bdpt", "volpath"], 0.028),
    ],
)
def test_pbrts_correct_integrators_pass(shared, client, scene, variants, tolerance):
    for variant in variants:
        assert feed_real(client, shared / "data/pbrt" / scene / variant)(tolerance=tolerance), variant
        start_again(client)


@pytest.mark.slow
def test_no_real_set_that_is_the_same_fails(shared):
    same = list(sets_in(shared / "data", "same"))
    assert len(same) > 15
    assert [folder for folder, spp in same if first_verdict(folder, spp, "sequential")[0] == "f"] == []


FAILED_AT_THE_RELEASE = {
    "cycles-detail/detail/light_1pct": 7,
    "pbrt/cornell/bug_mis": 10,
    "pbrt/cornell/bug_rr": 4,
    "pbrt/cornell/bug_shift": 7,
    "pbrt/cornell/halton": 40,
    "pbrt/cornell/sppm": 11,
}


@pytest.mark.parametrize("name", FAILED_AT_THE_RELEASE)
def test_a_real_bug_fails_at_most_one_batch_later_than_at_the_release(shared, name):
    letter, batch = first_verdict(shared / "data" / name, 16, "sequential")
    assert letter == "f" and batch <= FAILED_AT_THE_RELEASE[name] + 1


def test_leaving_out_pbrts_lamp_narrows_the_bounds(shared, client):
    ask = feed_real(client, shared / "data/pbrt/cornell/bdpt")
    whole, rest = ask(), ask(region=(0, 8, 64, 40))
    assert rest.scales[-1].bound < 0.7 * whole.scales[-1].bound
    assert rest.visible.image < 0.7 * whole.visible.image


def ragged(shape):
    blocks = np.random.default_rng(0).random((shape[0] // 8, shape[1] // 8)) < 0.7
    blocks[0, 0] = False
    return blocks.repeat(8, 0).repeat(8, 1)


def with_gain(seed, shape, colour, lamp):
    """Quiet, but for a gain that each batch shares, and a corner with much noise of its own."""
    rng = np.random.default_rng(seed)
    for frame in batches(seed + 10, np.ones((*shape, 3)), 256):
        frame *= 1 + rng.normal(0, 0.02) * np.array(colour)
        frame[:8, :8] += lamp * rng.random()
        yield frame


@pytest.mark.parametrize(
    ("shape", "colour", "lamp"),
    [
        ((64, 96), (0, 0, 0), 1000),
        ((64, 96), (1, 1, 1), 1000),
        ((64, 96), (1, -0.625, 0), 0),  # which is no change in grey
        ((600, 960), (0.03, 0.03, 0.03), 10000),  # whose folds hold one pixel in four
    ],
    ids=["independent", "shared", "shared colour", "large"],
)
def test_a_ragged_masks_bounds_are_close_to_those_that_its_own_batches_give(client, shape, colour, lamp):
    feed(client, 16, 256, True, ref=with_gain(1, shape, colour, lamp), test=with_gain(2, shape, colour, lamp))
    # Pairs keep each batch's blocks, so they measure a cut cell's noise directly.
    put_together, direct = (
        client.compare("ref", "test", method="sequential", mask=ragged(shape), paired=paired).visible.image
        for paired in (False, True)
    )
    assert 0.55 < put_together / direct < 1.6


@pytest.mark.parametrize("method", ["sequential", "regression"])
def test_the_figures_agree_with_each_other_and_the_verdict(client, method):
    edge_cell_was_widest = False
    for seed in range(4):
        truth = np.ones((41, 66, 3))
        truth[: 10 * seed] = 0
        start_again(client)
        answers = looks(
            client,
            64,
            64,
            {"ref": batches(seed, truth, 64), "test": batches(seed + 9, truth, 64)},
            method=method,
        )
        assert answers[-1].verdict == "pass"
        for answer in answers[3:]:
            assert all((scale.bound <= scale.tolerance) == (scale.excess <= 1) for scale in answer.scales)
            whole = answer.scales[-1].bound * (1 + 1e-12)
            assert -whole <= min(answer.difference.lower) and max(answer.difference.upper) <= whole
            assert max(answer.difference.lower) <= 0 <= min(answer.difference.upper)
        assert answers[-1].scales[-1].bound <= answers[-1].tolerance
        edge_cell_was_widest |= answers[-1].scales[0].bound > 0.01 * np.sqrt(41 * 66 / 64)
    assert edge_cell_was_widest


def test_a_black_background_does_not_loosen_the_tolerance(client):
    truth = 0 * FLAT
    truth[16:32, 16:32] = 1
    feed(client, 8, 256, ref=batches(1, truth, 256), test=batches(2, truth, 256))
    answer = client.compare("ref", "test", method="sequential", tolerance=0.002, finest=64)
    assert answer.verdict == "undecided" and answer.scales[-1].bound > 0.004


@pytest.mark.parametrize("options", [{}, {"paired": True}, {"independent": True}])
def test_a_pass_allows_for_the_declared_largest_sample(client, options):
    feed(client, 8, 1024, True, ref=batches(1, FLAT, 1024), test=batches(2, FLAT, 1024))
    ask = partial(client.compare, "ref", "test", method="sequential", finest=64, **options)
    # Samples of this size could carry 1% of the light, and yet be missed one time in 50.
    largest = 0.01 * 8 * 1024 * FLAT[..., 0].size / np.log(50)
    assert (ask().verdict, ask(max_sample=largest).verdict) == ("pass", "undecided")
    assert ask(max_sample=largest / 4).verdict == "pass"
