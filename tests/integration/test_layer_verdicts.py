"""A job's verdict from those of its layers, and signed data."""

import math
import re

import numpy as np
import pytest
from support.binding import client_fixture, needs_library, parity  # noqa: F401

pytestmark = needs_library
SHAPE = (32, 48)


def push_both(client, ref, test, batches=16):
    """ref and test map a layer's name to its mean and the standard deviation of a batch."""
    rng = np.random.default_rng(7)
    for job, layers in (("ref", ref), ("test", test)):
        for _ in range(batches):
            client.push(job, {name: rng.normal(*truth) for name, truth in layers.items()}, spp=256)
    client.sync()


def flat(mean, noise=0.01, channels=3):
    return np.broadcast_to(mean, (*SHAPE, channels)), noise


def verdicts(result):
    return {layer.name: layer.verdict for layer in result.layers}


def test_a_noisy_layer_holds_the_verdict_back_only_when_it_is_named(client):
    layers = {"caustics": flat(1, 1), "beauty": flat(1), "albedo": flat(0.5, 0.001)}
    push_both(client, layers, layers)
    for options in ({}, {"all_layers": True}):
        result = client.compare("ref", "test", method="sequential", **options)
        assert (result.verdict, result.layer) == ("pass", "beauty")
        assert verdicts(result) == {"beauty": "pass", "caustics": "undecided", "albedo": "pass"}
        assert "1 more shows no difference, but is too noisy" in result.summary
    for options in ({"layers": ["albedo", "caustics"]}, {"layers": "caustics", "all_layers": True}):
        result = client.compare("ref", "test", method="sequential", **options)
        assert (result.verdict, result.layers[0].name) == ("undecided", "caustics")


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_any_layer_can_fail_it_and_the_clearest_comes_first(client, method):
    ref = {"beauty": flat(1), "faint": flat(1), "same": flat(1), "plain": flat(1, channels=1)}
    push_both(client, ref, ref | {"faint": flat(1.002), "plain": flat(1.2, channels=1)})
    result = client.compare("ref", "test", method=method)
    assert [layer.name for layer in result.layers] == ["plain", "faint", "beauty", "same"]
    assert list(verdicts(result).values()) == ["fail", "fail", "pass", "pass"]
    assert re.fullmatch(r"in plain, .*; also differing: faint", result.summary)
    assert result.layers[0].difference == pytest.approx(0.2, abs=0.001) == result.difference.relative[0]
    assert client.compare("ref", "test", method=method, layers=["beauty", "same"]).verdict == "pass"


@pytest.mark.parametrize("band", [0, 17, 30])
def test_a_wide_layer_names_its_channel(client, band):
    gain = 1 + 0.03 * (np.arange(31) == band)
    push_both(client, {"bands": flat(1, 0.1, 31)}, {"bands": flat(gain, 0.1, 31)})
    result = client.compare("ref", "test", method="sequential")
    assert (result.verdict, result.layers[0].channel) == ("fail", band)
    assert result.summary.startswith(f"in channel {band} of bands")


def test_the_channels_share_one_budget(client):
    layers = {"beauty": flat(1), "bands": flat(1, channels=36)}
    push_both(client, layers, layers)

    def width(**options):
        return client.compare("ref", "test", **options).difference.upper[0]

    assert width(method="sequential") == pytest.approx(
        width(method="sequential", layers="beauty", alpha=0.01 / 13)
    )
    assert width() == pytest.approx(width(layers="beauty", z=math.sqrt(4.5**2 + 2 * math.log(13))))


def test_what_is_no_mean_or_has_no_counterpart_is_left_out_with_a_word(client):
    push_both(
        client,
        {"RGB": flat(1), "variance": flat(1), "N": flat(1)},
        {"RGB": flat(1), "variance": flat(2), "N": flat(1)},
    )
    result = client.compare("ref", "test")
    assert result.verdict == "pass" and set(verdicts(result)) == {"RGB", "N"}
    assert "variance" in result.warnings[result.warning_codes.index("no_means")]
    assert client.compare("ref", "test", layers="variance").verdict == "fail"

    for seed in range(4):
        client.push("plain", np.random.default_rng(seed).normal(*flat(1)), spp=256)
        client.push("other", {"RGB": np.ones((*SHAPE, 3)), "depth": np.ones(SHAPE)})
    for result in (client.compare("plain", "test"), client.furnace("test")):
        assert (
            result.verdict == "pass"
            and "variance, N" in result.warnings[result.warning_codes.index("unjudged_layers")]
        )
    with pytest.raises(parity.MismatchError, match="N, which plain lacks"):
        client.compare("plain", "test", all_layers=True)
    with pytest.raises(parity.MismatchError, match="only other has depth"):
        client.compare("other", "test")


def test_a_pass_on_the_allowance_is_noted_whichever_layer_it_is_in(client):
    rng = np.random.default_rng(1)
    for job in ("ref", "test"):
        for _ in range(4):
            frame = {name: rng.normal(1, 0.01, (128, 128, 3)) for name in ("beauty", "gloss")}
            frame["gloss"][8:16, 16:24] *= 1 if job == "ref" else 0.98
            client.push(job, frame)
    result = client.compare("ref", "test")
    assert result.verdict == "pass"
    assert re.match(r"in gloss, .* at \(16, 8\)", result.warnings[result.warning_codes.index("allowance")])


def gradient(offset=0.0):
    return {"gradient": (np.broadcast_to(np.linspace(-0.1, 0.1, 48)[:, None] + offset, (*SHAPE, 3)), 0.05)}


@pytest.mark.parametrize("method", ["block", "sequential"])
@pytest.mark.parametrize("offset", [0, 0.01])
def test_near_a_mean_of_zero_the_figures_are_absolute(daemon, client, method, offset):
    push_both(client, gradient(), gradient(offset))
    text = daemon.ctl("compare", "ref", "test", "--method", method, "--verbose", expect=None).stdout
    assert "%" not in re.sub(r"--tolerance \S+|explains \S+|\S+ of the difference", "", text)
    shown, bound, lower, upper = re.search(r"red +(\S+) (?:± (\S+)|\((\S+) to (\S+)\)):", text).groups()
    ends = [float(shown) + sign * float(bound) for sign in (-1, 1)] if bound else [float(lower), float(upper)]
    assert offset - 0.005 < ends[0] < offset < ends[1] < offset + 0.005


@pytest.mark.parametrize(
    ("offset", "tolerance", "verdict"), [(0, 0.005, "pass"), (0, 0.0005, "undecided"), (0.006, 0.005, "fail")]
)
def test_an_absolute_tolerance_lets_signed_data_pass(client, offset, tolerance, verdict):
    push_both(client, gradient(), gradient(offset))
    assert client.compare("ref", "test", method="sequential", abs_tolerance=tolerance).verdict == verdict
    without = client.compare("ref", "test", method="sequential")
    assert offset or (without.verdict == "undecided" and "--abs-tolerance" in without.summary)


def test_a_normals_rounding_is_no_difference(client):
    sides = np.where(np.arange(48) < 24, -1.0, 1.0)
    for job, rounding in (("ref", 3e-8), ("test", -4e-8)):
        for _ in range(4):
            client.push(job, {"N": np.dstack(np.broadcast_arrays(sides, np.full(SHAPE, rounding), 0))})
    assert client.compare("ref", "test", method="sequential").verdict != "fail"


def test_a_depths_background_is_no_ground_for_a_pass(client):
    surface = np.zeros(SHAPE, bool)
    surface[10:14, 10:30] = True
    for job, depth in (("ref", 10), ("test", 20)):
        for seed in range(8):
            beauty = np.random.default_rng([depth, seed]).normal(*flat(1))
            client.push(job, {"beauty": beauty, "Depth": np.where(surface, depth, 1e10)}, spp=256)
    assert client.compare("ref", "test", layers="Depth", method="sequential").verdict == "undecided"
    for method in ("block", "sequential"):
        result = client.compare("ref", "test", method=method)
        assert result.warnings[result.warning_codes.index("background")].startswith("in Depth")
    assert client.compare("ref", "test", layers="Depth", mask=surface).verdict == "fail"


def test_a_layer_is_not_taken_for_another_without_a_word(client):
    for seed, (job, name) in enumerate([("plain", "RGB"), ("albedo", "albedo"), ("beauty", "beauty")] * 2):
        client.push(job, {name: np.random.default_rng(seed).normal(*flat(1))})
    assert "other_layer" not in client.compare("plain", "beauty").warning_codes
    for other in ("plain", "beauty"):
        assert "other_layer" in client.compare("albedo", other).warning_codes
    with pytest.raises(parity.MismatchError, match="albedo"):
        client.push("plain", {"albedo": np.ones((*SHAPE, 3))})


def test_an_expected_picture_of_one_layer_is_set_against_its_namesake(daemon, client, tmp_path):
    push_both(client, {"albedo": flat(0.5, 1e-6)}, {"beauty": flat(1), "albedo": flat(0.5)})
    daemon.ctl("export", "ref", tmp_path / "albedo.exr")
    result = daemon.json("furnace", "test", "--expected", tmp_path / "albedo.exr")
    assert (result["verdict"], result["layer"]) == ("pass", "albedo")
