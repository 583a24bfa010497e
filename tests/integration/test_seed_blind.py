"""The warning of a renderer that ignores its seed in part."""

import numpy as np
import pytest
from support.binding import client_fixture, needs_library  # noqa: F401
from support.noise_trials import corpus_scenes, frames_in
from support.renders import feed, looks, start_again

pytestmark = needs_library

ALWAYS_FAIL = {"z": 1e-3}  # since only a fail is searched


def lamp(seed, size=(48, 64), fixed=None, radius=9, spectral=True):
    """Without end: 16 spp of a round lamp on a wall. The seed leaves the `fixed` random numbers alone."""
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[-12:12, -12:12]
    while True:
        source = {name: np.random.default_rng(0) if fixed == name else rng for name in ("place", "colour")}
        u, v = source["place"].random((2, 16, 24, 24))
        tint = source["colour"].normal(
            0, 0.3 * spectral, (16, 1, 1, 1) if fixed == "colour" else (16, 24, 24, 1)
        )
        inside = (np.hypot(x + u, y + v) < radius)[..., None]
        frame = rng.gamma(256, 0.2 / 256, (*size, 3))
        share = inside.mean(0)
        frame[5:29, 11:35] = (1 - share) * frame[5:29, 11:35] + (inside * 10 * (1 + tint * [1, 0, -1])).mean(
            0
        )
        yield frame


def blamed(result):
    return [text.split()[0] for text in result.warnings if "ignore its seed in part" in text]


@pytest.mark.parametrize("size", [(48, 64), (400, 600)])
@pytest.mark.parametrize(("fixed", "advice"), [("place", "positions in a pixel"), ("colour", "wavelengths")])
def test_frozen_edges_and_colours_are_named_on_either_side(client, fixed, advice, size):
    feed(client, 12, good=lamp(1, size), blind=lamp(2, size, fixed))
    for sides in (("good", "blind"), ("blind", "good")):
        result = client.compare(*sides, method="sequential")
        assert result.verdict == "fail" and blamed(result) == ["blind"]
        assert advice in result.warnings[result.warning_codes.index("seed_blind")]
        assert "seed" in result.lines[-1].text and np.isnan(result.sample_noise)
    assert not blamed(client.compare("good", "blind", region=(40, 0, 24, 48), **ALWAYS_FAIL))


def test_a_lenient_pass_does_not_take_frozen_pixels_for_efficiency(client):
    for good, blind, _ in zip(lamp(1), lamp(2, fixed="place"), range(8), strict=False):
        client.push("good", good, 16, seconds=1)
        client.push("blind", blind, 16, seconds=1)
    result = client.compare("good", "blind", z=1000)
    assert result and blamed(result) == ["blind"] and np.isnan(result.efficiency)


@pytest.mark.parametrize("change", [{"radius": 9.5}, {"radius": 8}, {"spectral": False}])
def test_a_moved_edge_or_a_quieter_lamp_of_the_right_colour_is_not_blamed(client, change):
    for spectral in (True, False):
        feed(client, 16, ref=lamp(1, spectral=spectral), test=lamp(2, **{"spectral": spectral, **change}))
        assert not blamed(client.compare("ref", "test", **ALWAYS_FAIL))
        start_again(client)


@pytest.mark.parametrize(("brightest", "noise"), [(0.8, 0.0003), (0.2, 0)])
def test_light_that_is_lost_with_its_noise_is_not_blamed(client, brightest, noise):
    """As when a stratified renderer loses its indirect light."""
    rng, direct = np.random.default_rng(1), np.linspace(0.2, brightest, 64)[:, None] * np.ones((48, 64, 3))
    for _ in range(12):
        client.push("ref", direct + rng.normal(0.012, 0.005, direct.shape), 64)
        client.push("test", direct + rng.normal(0, noise, direct.shape), 64)
    result = client.compare("ref", "test", method="sequential")
    assert result.verdict == "fail" and not blamed(result)


@pytest.mark.parametrize("spp", [1, 16])
@pytest.mark.parametrize("colour", [(1, 1, 0.95), (0.5, 0.5, 0.5), (1.2, 1, 0.2)])
def test_a_ball_that_vanishes_in_one_furnace_alone_is_not_blamed(client, colour, spp):
    """Its rim is noisy only where it shows."""
    rng, (y, x) = np.random.default_rng(1), np.mgrid[-32:32, -32:32]
    for _ in range(32):
        u, v = rng.normal(0, 0.5, (2, spp, 64, 64))
        share = (np.hypot(x + u, y + v) < 28).mean(0)[..., None]
        client.push("white", 1 + rng.normal(0, 1e-7, (64, 64, 3)), spp)
        client.push("tinted", 1 + share * (np.array(colour) - 1), spp)
    result = client.compare("white", "tinted", method="sequential")
    assert result.verdict == "fail" and not blamed(result)


@pytest.mark.parametrize("name", ["halton", "sppm"])
def test_pbrt_is_told_at_its_first_fail(client, shared, name):
    sets = [frames_in(shared / "data/pbrt/cornell" / folder) for folder in ("baseline", name)]
    for jobs in (("ref", "test"), ("test", "ref")):
        last = looks(client, 48, 16, dict(zip(jobs, sets, strict=True)))[-1]
        assert last.verdict == "fail" and blamed(last) == [jobs[1]]
        start_again(client)


@pytest.mark.slow
def test_no_other_set_is_blamed(daemon, client, shared):
    for scene, truths in corpus_scenes(shared).items():
        start_again(client)
        names = [name for name in truths if truths[name] != "seed-blind"]
        for batches in (slice(4), slice(4, 12)):
            for name in names:
                daemon.ctl("push", name, *sorted((scene / name).iterdir())[batches], "--spp=16")
            assert [name for name in names if blamed(client.compare("baseline", name, **ALWAYS_FAIL))] == []
