"""What an undecided answer says: what blocks the pass, which options would give one, and the work left."""

import math
from functools import partial

import numpy as np
import pytest
from support.binding import client_fixture, needs_library  # noqa: F401
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl_json
from support.renders import batches, feed, looks, start_again

pytestmark = needs_library
FLAT = np.ones((48, 64, 3))


def with_noisy_block(seed, spread=0.15):
    for number, frame in enumerate(batches(seed, FLAT, 256)):
        frame[16:24, 40:48, 2] += spread * (-1) ** number
        yield frame


def test_the_blocker_is_the_noisy_cell(client):
    feed(client, 12, 256, ref=batches(1, FLAT, 256), test=with_noisy_block(2))
    answer = client.compare("ref", "test", method="sequential")
    blocker = answer.blocker
    assert (blocker.x, blocker.y, blocker.width, blocker.height) == (40, 16, 8, 8)
    assert (blocker.cell, blocker.channel, answer.passing_finest) == (8, 2, 32)
    assert blocker.bound / blocker.tolerance == pytest.approx(answer.scales[0].excess)
    assert client.compare("ref", "test", method="sequential", finest=32).blocker is None


@pytest.mark.parametrize(
    "options",
    [{}, {"paired": True}, {"independent": True}, {"region": (8, 8, 48, 32)}, {"method": "regression"}],
    ids=str,
)
def test_asking_again_with_an_offered_option_passes(client, options):
    ask = partial(client.compare, "ref", "test", **{"method": "sequential", **options})
    offered = set()
    for seed, spp in enumerate([1, 4, 256, 256]):
        start_again(client)
        test = with_noisy_block(seed) if spp == 256 else batches(seed, FLAT, spp)
        feed(client, 8 + 2 * seed, spp, True, ref=batches(seed + 9, FLAT, spp), test=test)
        answer = ask()
        if answer.verdict == "undecided" and not math.isnan(answer.passing_tolerance):
            offered.add("tolerance")
            assert ask(tolerance=answer.passing_tolerance)
            assert not ask(tolerance=0.8 * answer.passing_tolerance)
        if answer.passing_finest:
            offered.add("finest")
            assert ask(finest=answer.passing_finest)
            assert not ask(finest=answer.passing_finest // 2)
    assert offered == ({"tolerance"} if "independent" in options else {"tolerance", "finest"})


def test_the_options_offered_cover_every_layer_that_must_pass(client):
    for job, seed in (("ref", 1), ("test", 3)):
        layers = zip(with_noisy_block(seed, 0.4 * (job == "test")), batches(seed + 1, FLAT, 2), strict=False)
        feed(client, 12, **{job: ({"spot": spot, "grain": grain} for spot, grain in layers)})
    ask = partial(client.compare, "ref", "test", method="sequential", layers=["spot", "grain"])
    assert ask(layers=["spot"]).passing_finest and ask().layer == "spot"
    assert not ask().passing_finest
    assert ask(tolerance=ask().passing_tolerance)


def test_nothing_is_offered_while_something_else_holds_the_pass_back(client):
    feed(client, 6, 4, True, ref=batches(1, FLAT, 4), test=batches(2, FLAT, 4))
    ask = partial(client.compare, "ref", "test", method="sequential")
    assert ask().passing_tolerance > 0
    assert math.isnan(ask(paired=True).passing_tolerance)

    start_again(client)
    board = FLAT + 0.03 * (np.indices(FLAT.shape[:2]).sum(0) % 2 - 0.5)[..., None]
    feed(client, 4, 256, ref=batches(1, FLAT, 256), test=batches(2, board, 256))
    hinted = ask(tolerance=0.001)
    assert (hinted.verdict, ask(tolerance=0.5).verdict) == ("undecided", "undecided")
    assert math.isnan(hinted.passing_tolerance) and not hinted.passing_finest


@pytest.mark.parametrize("ref_spp", [0, 256, 16], ids=["growing", "converged", "noisy"])
def test_the_estimate_of_the_work_is_near_the_first_pass_from_the_start(client, ref_spp):
    ratios = []
    for seed in range(7):
        start_again(client)
        jobs = {"test": batches(seed, FLAT, 4)}
        if ref_spp:
            feed(client, 16, ref_spp, ref=batches(seed + 9, FLAT, ref_spp))
        else:
            jobs["ref"] = batches(seed + 9, FLAT, 4)
        answers = looks(client, 150, 4, jobs)
        assert answers[-1] and answers[3].work.both_sides == (not ref_spp)
        total = len(answers)
        ratios.append([(k + answers[k - 1].work.batches) / total for k in (4, total // 2, total * 3 // 4)])
    first, half, late = np.nanmedian(ratios, 0)
    assert 0.8 < first < 2.2 and 0.7 < half < 1.6 and 0.7 < late < 1.4


def test_a_reference_that_is_too_noisy_is_named_at_the_first_look(client):
    feed(client, 16, 3, ref=batches(1, FLAT, 3))
    answers = looks(client, 8, 1, {"test": batches(2, FLAT, 1)})
    for answer in answers[3:]:
        assert "noisy_reference" in answer.warning_codes and math.isnan(answer.work.batches)
    feed(client, 16, 1024, test=batches(3, FLAT, 1024))
    assert client.compare("ref", "test", method="sequential").verdict == "undecided"


def test_so_is_a_picture_that_borrows_its_noise(tmp_path):
    def ask(samples, pushes):
        ref = write_pfm(tmp_path / "ref.pfm", noisy_frames(1, 1, 1.0, samples, FLAT.shape)[0])
        test = write_batches(tmp_path / str(pushes), noisy_frames(2, pushes, 1.0, 4, FLAT.shape))
        return ctl_json(
            "compare", ref, test, "--ref-samples", samples, "--spp=4", "--method=sequential", expect=None
        )

    noisy, converged = ask(32, 4), ask(4096, 4)
    assert "noisy_reference" in noisy["warning_codes"] and noisy["work"]["batches"] is None
    assert "noisy_reference" not in converged["warning_codes"]
    left = int(converged["work"]["batches"])
    assert [ask(4096, 4 + more)["verdict"] for more in (left // 8, left)] == ["undecided", "pass"]
