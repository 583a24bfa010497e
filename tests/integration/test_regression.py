"""The regression method: one renderer, before and after a change."""

from functools import partial

import numpy as np
import pytest
from bench.reorderings import frames_in
from reference import sequential
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl
from support.renders import batches, feed, looks, start_again
from support.state_file import COMMITTED

pytestmark = needs_library
FLAT = np.ones((48, 64, 3))
REGRESSION = {"method": "regression"}


@pytest.fixture
def ask(client):
    return partial(client.compare, "ref", "test", **REGRESSION)


def fireflies(seed, gain=1.0, spp=64, energy=0.2, hits=6, base=0.8):
    """A share of the light comes in a few hits a batch."""
    rng = np.random.default_rng(seed)
    for frame in batches(seed + 100, base * FLAT, spp):
        frame += rng.poisson(hits / (48 * 64), (48, 64, 1)) * energy * 48 * 64 / hits
        yield gain * frame


@pytest.mark.parametrize("gain", [1, 1.02])
def test_the_roots_agree_with_numpy(client, ask, gain):
    grid, estimates = sequential.Grid(48, 64), []
    for job, source in (("ref", fireflies(1)), ("test", fireflies(2, gain))):
        frames = [np.float32(next(source)) for _ in range(12)]
        feed(client, 12, 64, **{job: frames})
        values, roots = sequential.Side(grid), sequential.Side(grid)
        for frame in frames:
            values.add(frame, 64)
            roots.add(sequential.fourth_root(np.float64(frame)), 64)
        estimates.append(sequential.roots_estimate(roots, values))
    answer, expected = ask(), sequential.compare_roots(grid, *estimates)
    assert answer.typical and (answer.verdict == "fail") == (expected["verdict"] == "fail") == (gain > 1)
    assert [scale.differ for scale in answer.scales] == expected["differ"]
    assert [scale.excess for scale in answer.scales] == pytest.approx(expected["excess"], rel=1e-3)


def test_it_passes_fireflies_and_says_what_the_pass_leaves_open(client, ask):
    answer = looks(client, 100, 64, {"ref": fireflies(1), "test": fireflies(2)}, **REGRESSION)[-1]
    assert answer and answer.typical and answer.warning_codes == ("rare_samples",)
    assert answer.noise_ratio == pytest.approx(1, abs=0.05)
    assert ask(method="sequential").scales[0].excess > 5


def test_without_fireflies_it_passes_as_soon_as_the_sequential_method(client, ask):
    looks(client, 32, 16, {"ref": batches(1, FLAT), "test": batches(2, FLAT)})
    assert ask() and not ask().typical and not ask().warnings


@pytest.mark.parametrize("gain", [0.98, 1.02])
def test_a_gain_under_fireflies_is_shown_as_one_of_brightness(client, ask, gain):
    answer = looks(client, 32, 64, {"ref": fireflies(1), "test": fireflies(2, gain)}, **REGRESSION)[-1]
    assert answer.verdict == "fail" and answer.change != "noise" and answer.typical
    assert answer.difference.relative == pytest.approx([gain - 1] * 3, abs=0.006)
    assert answer.regions[0].overall == pytest.approx(gain - 1, abs=0.006)
    assert answer.image.ref == pytest.approx([1] * 3, abs=0.1)
    assert ask(method="sequential").verdict == "undecided"


def test_other_samples_in_a_batch_are_a_change_of_noise(client, ask):
    feed(client, 8, 16, ref=batches(1, FLAT, 16))
    feed(client, 8, 4, test=batches(2, FLAT, 4))
    answer = ask()
    assert (answer.verdict, answer.change, answer.typical) == ("fail", "noise", False)
    assert answer.noise_ratio == pytest.approx(2, rel=0.1)
    assert max(answer.difference.lower) < 0 < min(answer.difference.upper)
    assert "other_samples" in answer.warning_codes and not answer.causes


@pytest.mark.parametrize(
    ("sides", "wrong"),
    [
        (lambda seed: (batches(seed, FLAT, 64), fireflies(seed + 50)), "brightness"),
        (lambda seed: (fireflies(seed), fireflies(seed + 50, spp=16)), "brightness"),
        (lambda seed: (fireflies(seed), fireflies(seed + 50, 0.97)), "noise"),
        (lambda seed: (batches(seed, FLAT, 64), batches(seed + 50, 1.01 * FLAT, 64)), "noise"),
    ],
    ids=["new fireflies", "more noise", "gain under fireflies", "gain"],
)
def test_it_never_claims_the_wrong_change(client, sides, wrong):
    for seed in range(10):
        start_again(client)
        answer = looks(
            client,
            40,
            64,
            dict(zip(("ref", "test"), sides(seed), strict=True)),
            **REGRESSION,
            tolerance=0.002,
        )[-1]
        assert answer.verdict == "fail" and answer.change != wrong


def test_light_in_rare_samples_alone_does_not_pass_by_the_roots(client):
    for seed in range(5):
        start_again(client)
        jobs = {
            "ref": batches(seed, FLAT, 256),
            "test": fireflies(seed + 50, spp=256, energy=0.03, hits=2, base=1),
        }
        answer = looks(client, 64, 256, jobs, **REGRESSION)[-1]
        assert (answer.verdict, answer.change) == ("fail", "brightness")


@pytest.mark.parametrize(
    ("name", "batch", "change"),
    [
        ("cycles/caustic/bounces_minus_2", 15, "brightness"),
        ("cycles/caustic/light_1pct", 22, "brightness"),
        ("cycles/caustic/no_light_sampling", 4, "noise"),
        ("pbrt/cornell/bug_mis", 7, "brightness"),
        ("pbrt/cornell/zsobol", 10, "noise"),
    ],
)
def test_real_changes_fail_and_are_told_apart(shared, client, name, batch, change):
    folder = shared / "data" / name
    jobs = {"ref": frames_in(folder.parent / "baseline"), "test": frames_in(folder)}
    answer = looks(client, batch, 16, jobs, **REGRESSION)[-1]
    assert (answer.verdict, answer.change) == ("fail", change)


def test_the_halves_of_a_real_caustic_pass_long_before_their_values_could(shared, client, ask):
    frames = frames_in(shared / "data/cycles/caustic/baseline")
    feed(client, 32, ref=frames[:32], test=frames[32:])
    assert ask(tolerance=0.025) and ask(method="sequential").passing_tolerance > 0.04


def test_a_region_limits_it(client, ask):
    gain = np.where(np.arange(64) < 24, 1.05, 1)[:, None]
    feed(client, 24, 64, ref=fireflies(1), test=fireflies(2, gain))
    inside = ask(region=(0, 0, 24, 48))
    assert inside.verdict == "fail" and inside.difference.relative == pytest.approx([0.05] * 3, abs=0.01)
    assert ask(region=(24, 0, 40, 48)).verdict != "fail"


def test_pairs_keep_their_power_and_the_roots_theirs(client, ask):
    feed(client, 8, 64, True, ref=fireflies(1), test=fireflies(1, 1.002))
    assert (ask(paired=True).verdict, ask(paired=True).change) == ("fail", "brightness")
    start_again(client)
    feed(client, 16, 64, True, ref=fireflies(1), test=fireflies(2, 1.03))
    assert (ask(paired=True).verdict, ask(paired=True, method="sequential").verdict) == ("fail", "undecided")


def test_sums_are_judged_by_the_roots_of_each_pushs_mean(client, ask):
    for job, source in (("ref", fireflies(1)), ("test", fireflies(2, 1.03))):
        for _, frame in zip(range(12), source, strict=False):
            client.push_sums(job, 64 * frame, 128 * frame**2, 64)
    client.sync()
    assert ask().verdict == "fail" and ask().difference.relative == pytest.approx([0.03] * 3, abs=0.008)


def test_signed_data_is_judged_by_its_values(client, ask):
    rng = np.random.default_rng(0)
    feed(client, 16, ref=rng.normal(0, 0.01, (16, 48, 64, 3)), test=rng.normal(0, 0.03, (16, 48, 64, 3)))
    answer = ask(abs_tolerance=0.002)
    assert answer and answer.warning_codes == ("values_only",)


@pytest.mark.parametrize("both", [False, True])
def test_rounding_to_halves_is_no_change(client, ask, both):
    truth = FLAT / 3
    truth[::2] = 1e-9  # which a half makes zero
    for seed, job in enumerate(("ref", "test")):
        for frame in noisy_frames(seed, 16, truth, 256, truth.shape):
            client.push(job, np.float16(frame) if both or seed else frame, 256)
    client.sync()
    assert ask() and ("values_only" in ask().warning_codes) == (not both)


def test_too_few_pushes_for_roots_leave_the_values(client, ask):
    feed(client, 2, 1024, ref=batches(1, FLAT, 1024), test=batches(2, 1.05 * FLAT, 1024))
    assert (ask().verdict, ask(independent=True).verdict) == ("undecided", "fail")
    feed(client, 2, 1024, again=batches(3, FLAT, 1024))
    assert "values_only" in client.compare("ref", "again", independent=True, **REGRESSION).warning_codes


def test_it_refuses_a_side_that_has_no_roots(client, tmp_path):
    client.load("old", COMMITTED / "v1-batches.parity")
    with pytest.raises(parity.InvalidError, match=r"old was saved by release 0\.1\.0"):
        client.compare("old", "old", **REGRESSION)
    test = write_batches(tmp_path / "test", noisy_frames(1, 4))
    picture = write_pfm(tmp_path / "ref.pfm", noisy_frames(2, 1)[0])
    refusal = ctl("compare", picture, test, "--ref-exact", "--method=regression", expect=2).stderr
    assert "ref.pfm is a finished picture" in refusal
    assert "regression" in ctl("furnace", test, "--method=regression", expect=2).stderr
