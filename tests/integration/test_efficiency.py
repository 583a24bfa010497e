"""A comparison's efficiency and its noise for each sample, against what numpy measures."""

import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import state_file
from support.binding import client_fixture, needs_library, parity  # noqa: F401
from support.noise_trials import frames_in, simulated_coverage, split_coverage
from support.picture_files import write_exr
from support.pictures import noisy_frames, write_batches
from support.product import TRACER, ctl, ctl_json, run

pytestmark = needs_library

SHAPE = (35, 51, 3)
Y, X = np.mgrid[:35, :51]
FIGURES = [name + end for name in ("efficiency", "sample_noise") for end in ("", "_lower", "_upper")]


def side(seed, count=12, spp=16, quality=1, truth=1.0, shape=SHAPE):
    """Frames, weights and seconds. Its samples have 1 / quality of the usual variance."""
    rng = np.random.default_rng(seed)
    weights = np.broadcast_to(spp, count)
    frames = [truth * rng.gamma(quality * w, 1 / (quality * w), shape) for w in weights]
    return np.array(frames, "f4"), weights, weights * rng.uniform(0.09, 0.11, count)


def push(client, job, frames, weights, seconds, paired=False):
    for index, (frame, weight, took) in enumerate(zip(frames, weights, seconds, strict=True)):
        client.push(job, frame, int(weight), seconds=took, pair_index=index if paired else None)


def sample_variance(frames, weights, judged=True):
    weights = np.reshape(weights, (-1, 1, 1, 1))
    m2 = (weights * (frames - np.average(frames.astype("f8"), 0, weights.ravel())) ** 2).sum(0)
    return m2[np.broadcast_to(judged, m2.shape[:2])].mean() / (len(frames) - 1)


def check_figures(result, ref, test, judged=True):
    variances = [sample_variance(frames, weights, judged) for frames, weights, _ in (ref, test)]
    costs = [seconds.sum() / weights.sum() for _, weights, seconds in (ref, test)]
    assert_allclose(result.sample_noise, math.sqrt(variances[1] / variances[0]), 1e-9)
    assert_allclose(result.efficiency, variances[0] * costs[0] / (variances[1] * costs[1]), 1e-9)
    assert result.efficiency_lower < result.efficiency < result.efficiency_upper
    assert result.sample_noise_lower < result.sample_noise < result.sample_noise_upper


def figures(result):
    return [result[key] if isinstance(result, dict) else getattr(result, key) for key in FIGURES]


def whole_blocks(judged):
    padded = np.pad(judged, ((0, 5), (0, 5)), constant_values=True)
    return np.kron(padded.reshape(5, 8, 7, 8).all((1, 3)), np.ones((8, 8), bool))[:35, :51]


@pytest.mark.parametrize("method", ["block", "sequential", "regression"])
def test_the_figures_are_those_of_the_judged_pixels(client, method):
    shading = (1 + X / 10 + Y / 20)[..., None] * [1, 0.5, 2]
    ref, test = side(1, truth=shading), side(2, 9, [8, 16, 24] * 3, quality=3, truth=shading)
    test[0][:, 20:] = side(3, 9, [8, 16, 24] * 3, truth=shading)[0][:, 20:]
    push(client, "ref", *ref)
    push(client, "test", *test)
    mask, region = X + Y > 30, (X >= 3) & (X < 43) & (Y >= 8) & (Y < 30)
    for options, judged in [
        ({}, X >= 0),
        ({"mask": mask}, mask),
        ({"region": (3, 8, 40, 22)}, region),
        ({"region": (3, 8, 40, 22), "mask": mask}, region & mask),
    ]:
        result = client.compare("ref", "test", method=method, **options)
        judged = judged if method == "block" else whole_blocks(judged)
        assert result.pixels == judged.sum()
        check_figures(result, ref, test, judged)


def test_they_are_of_the_main_layer_or_the_one_asked_for_with_all_its_channels(client):
    cuts = {"Combined": slice(0, 3), "Mist": slice(3, 4), "S0": slice(4, 9)}
    ref = side(1, shape=(35, 51, 9))
    test = side(2, shape=(35, 51, 9), quality=np.arange(1, 10))
    for job, (frames, *costs) in (("ref", ref), ("test", test)):
        push(client, job, [{name: frame[..., cut] for name, cut in cuts.items()} for frame in frames], *costs)
    for asked, name in [({}, "Combined"), *(({"layers": [name]}, name) for name in cuts)]:
        parts = [(frames[..., cuts[name]], *costs) for frames, *costs in (ref, test)]
        check_figures(client.compare("ref", "test", **asked), *parts)
        check_figures(client.compare("ref", "test", mask=X > Y, **asked), *parts, X > Y)


def test_paired_jobs_have_the_figures_of_unpaired_ones(client):
    ref = side(1)
    test = (1 + (ref[0] - 1) / 2, *side(2)[1:])
    push(client, "ref", *ref, paired=True)
    push(client, "test", *test, paired=True)
    check_figures(client.compare("ref", "test", method="sequential", paired=True), ref, test)


@pytest.mark.parametrize("pushes", [1, 2, 8])
def test_sums_count_each_sample_however_few_their_pushes(client, pushes):
    ref, samples = side(1), side(2, 32, spp=1, quality=4)
    push(client, "ref", *ref)
    for part, took in zip(
        np.split(samples[0].astype("f8"), pushes), np.split(samples[2], pushes), strict=True
    ):
        client.push_sums("test", part.sum(0), (part**2).sum(0), len(part), seconds=took.sum())
    result = client.compare("ref", "test")
    assert_allclose(result.sample_noise**2, sample_variance(*samples[:2]) / sample_variance(*ref[:2]))
    assert result.sample_noise_lower < 0.5 < result.sample_noise_upper < (0.51 if pushes == 8 else 0.65)
    # One push does not show how its time varies.
    assert_allclose(result.efficiency, 4, 0.1)
    assert (
        math.isnan(result.efficiency_lower)
        == ("too few pushes" in result.efficiency_summary)
        == (pushes == 1)
    )


def test_one_push_without_seconds_leaves_the_efficiency_unknown(daemon, client):
    push(client, "ref", *side(1))
    push(client, "test", *side(2))
    client.push("test", side(3)[0][0], 16)
    result = daemon.json("compare", "ref", "test")
    assert figures(result)[:3] == [None] * 3 and "efficiency_summary" not in result
    assert result["sample_noise_lower"] < 1 < result["sample_noise_upper"]
    assert "in 12 of the pushes" in daemon.ctl("status", "test").stdout


@pytest.mark.parametrize("kind", ["noise-free", "repeated", "running", "nonfinite"])
def test_noise_that_is_missing_or_understated_gives_no_figure(client, kind):
    frames, weights, seconds = side(2, 16)
    push(client, "noisy", *side(1))
    frames = {
        "noise-free": 1 + 1e-7 * frames,
        "repeated": [*frames[:8], *frames[:8]],
        "running": np.cumsum(frames, 0) / np.arange(1, 17).reshape(-1, 1, 1, 1),
    }.get(kind, frames)
    push(client, "odd", frames, weights, seconds)
    if kind == "nonfinite":
        with pytest.raises(parity.NonFiniteError):
            client.push("odd", np.nan * frames[0], 16, seconds=1)
    for result in (client.compare("noisy", "odd"), client.compare("odd", "noisy"), client.furnace("noisy")):
        assert np.isnan(figures(result)).all() and not result.efficiency_summary


def test_a_weight_of_one_counts_as_a_sample_only_if_it_was_given(daemon, client, tmp_path):
    sides = [write_batches(tmp_path / str(spp), noisy_frames(spp, 8, spp=spp)) for spp in (1, 2)]
    assert ctl_json("compare", *sides, expect=None)["sample_noise"] is None
    assert ctl_json("compare", *sides, "--spp=1", expect=None)["sample_noise_upper"] < 0.75
    daemon.ctl("push", "ref", sides[1], "--spp=2")
    daemon.ctl("push", "files", sides[0])
    daemon.ctl("push", "counted-files", sides[0], "--spp=1")
    for frame in noisy_frames(1, 8, spp=1):
        client.push("frames", frame)
        client.push("counted-frames", frame, 1)
    for job in ("files", "counted-files", "frames", "counted-frames"):
        client.save(job, tmp_path / "job.parity")
        client.load("loaded", tmp_path / "job.parity", replace=True)
        for result in (client.compare("ref", job), client.compare("ref", "loaded")):
            assert (result.sample_noise_lower < 1 < result.sample_noise_upper) == job.startswith("counted")
            assert math.isnan(result.sample_noise) != job.startswith("counted")


def test_a_finished_picture_has_a_figure_only_with_a_variance_of_its_own(tmp_path):
    test = write_batches(tmp_path / "test", noisy_frames(1, 8, spp=16))
    write_exr(tmp_path / "ref.exr", np.ones((32, 48, 3), "f4"))
    write_exr(tmp_path / "variance.exr", np.full((32, 48, 3), 4, "f4"))
    words = ["compare", tmp_path / "ref.exr", test, "--spp=16"]
    for flags in ([], ["--ref-samples=1000"]):
        result = ctl_json(*words, *flags, "--ref-variance", tmp_path / "variance.exr", expect=None)
        assert result["sample_noise_lower"] < 0.5 < result["sample_noise_upper"]
        assert_allclose(result["sample_noise"], 0.5, 0.02)
    for flag in ("--ref-exact", "--ref-samples=1000"):
        assert figures(ctl_json(*words, flag, expect=None)) == [None] * 6


def helmert_scatter(frames):
    """Of the whole picture, for batches of 16 spp."""
    totals = [16 * count * frames[:count].astype("f8").var(0).sum() for count in range(1, len(frames) + 1)]
    return np.diff(totals).var() * (len(frames) - 1)


def test_seconds_and_scatter_outlast_files_merges_and_restarts(start_daemon, tmp_path):
    ref, test = side(1), side(2, quality=2)
    daemon = start_daemon()
    with parity.connect(daemon.socket) as client:
        push(client, "ref", *ref)
        push(client, "test", *test)
        whole = figures(client.compare("ref", "test"))
        for job in ("ref", "test"):
            client.save(job, tmp_path / f"{job}.parity")
        client.flush()
    stored = state_file.read(tmp_path / "test.parity")
    assert (stored.counted, stored.timed, stored.scatter_steps) == (12, 12, 10)
    assert_allclose([stored.seconds, stored.jitter], [test[2].sum(), 12 * 16 * (test[2] / 16).var()])
    assert_allclose(stored.scatter[-1], helmert_scatter(test[0]), 1e-6)
    assert figures(ctl_json("compare", tmp_path / "ref.parity", tmp_path / "test.parity")) == whole
    daemon.stop()
    daemon.start()
    assert figures(daemon.json("compare", "ref", "test")) == whole

    for shards in (12, 3):
        paths = [tmp_path / f"shard-{shards}-{number:02}.parity" for number in range(shards)]
        for path, *part in zip(paths, *(np.split(values, shards) for values in test), strict=True):
            with parity.connect(daemon.socket, source=path.stem) as client:
                push(client, path.stem, *part)
                client.save(path.stem, path)
        ctl("merge", tmp_path / "merged.parity", *paths)
        merged = state_file.read(tmp_path / "merged.parity")
        assert (merged.counted, merged.timed, merged.scatter_steps) == (12, 12, 10)
        assert_allclose([merged.seconds, merged.jitter], [stored.seconds, stored.jitter])
        result = figures(ctl_json("compare", tmp_path / "ref.parity", tmp_path / "merged.parity"))
        # Larger shards have other increments, which say the same.
        assert_allclose(result, whole, 1e-9 if shards == 12 else 0.02)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("effort", np.array([(13, 12, 1, 0)], state_file.RECORDS["effort"])),
        ("effort", np.array([(12, 12, np.nan, 0)], state_file.RECORDS["effort"])),
        ("effort", np.array([(12, 12, 1, -1)], state_file.RECORDS["effort"])),
        ("scatter", np.array([(10, np.nan)], "<u8,<f8")),
        ("scatter", np.array([(11, 1)], "<u8,<f8")),
    ],
)
def test_impossible_records_are_refused(client, tmp_path, name, content):
    push(client, "job", *side(1, shape=(8, 8, 3)))
    client.save("job", path := tmp_path / "job.parity")
    path.write_bytes(state_file.with_section(path.read_bytes(), name, content.tobytes()))
    with pytest.raises(parity.FormatError, match="impossible"):
        client.load("again", path)


UNBIASED = "no bias shows within the bounds, and "


@pytest.mark.parametrize(
    ("quality", "truth", "flags", "row"),
    [
        (2, 1, [], UNBIASED + r"the test is [\d.]+ times as efficient \(1\.\d+ to 2\.\d+\)"),
        (0.5, 1, [], UNBIASED + r"the test is only 0\.\d+ times as efficient \(.+\)"),
        (1, 1, [], UNBIASED + r"no difference in efficiency is shown \(0\.9.+\)"),
        (2, 1, ["--tolerance=0.01%"], r"a bias is not ruled out yet, but the test is \S+ times as .+"),
        (2, 0.9, [], None),
    ],
)
def test_the_row_claims_what_the_verdict_allows(daemon, client, quality, truth, flags, row):
    push(client, "ref", *side(1, 24, spp=256))
    push(client, "test", *side(2, 24, spp=256, quality=quality, truth=truth))
    client.sync()
    printed = daemon.ctl("compare", "ref", "test", "--method=sequential", *flags, expect=None).stdout
    rows = printed.partition("  warning ")[0].splitlines()[5:]
    assert re.fullmatch(f"  efficiency {row}" if row else "", "".join(rows))


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_the_noise_is_in_a_plain_verdict_only_where_it_differs(tmp_path, method):
    ref = write_batches(tmp_path / "ref", noisy_frames(1, 16, spp=64))
    for name, spp, truth, shown in [
        ("same", 64, 1, False),
        ("less", 256, 1, True),
        ("wrong", 256, 0.9, False),
    ]:
        test = write_batches(tmp_path / name, noisy_frames(2, 16, truth, spp))
        words = ["compare", ref, test, "--spp=64", "--method", method]
        plain = ctl(*words, expect=int(truth != 1)).stdout
        assert len(plain.splitlines()) == 5
        assert (
            bool(re.search(r"; 0\.[45]\d* times the noise for each sample \(0\.\d+ to 0\.\d+\)\n", plain))
            == shown
        )
        assert "times the noise for each sample" in ctl(*words, "--verbose", expect=None).stdout


def test_the_tracers_shapes_all_carry_their_seconds_and_agree(daemon):
    for job in ("frames", "tiles", "film"):
        run(TRACER, "--size=40x24", "--threads=2", "--batches=8", "--job", job, "--push", job, env=daemon.env)
        status = daemon.json("status", job)
        assert status["timed"] == 8 and status["seconds"] > 0
        assert daemon.json("compare", "frames", job, expect=None)["efficiency"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["independent", "fireflies", "shared_tiles", "shared_gain", "uneven_batches"]
)
def test_the_bounds_hold_on_simulated_renderers(client, name):
    *held, reach = simulated_coverage(client, name, batches=12, trials=150)
    # Three standard errors under 95%.
    assert min(held) > 0.896 and reach < (1.03 if name == "independent" else 1.5)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pbrt/cornell/mlt", "pbrt/caustic/baseline", "cycles/caustic/baseline"])
def test_the_bounds_hold_between_parts_of_a_real_set(client, shared, name):
    held, reach = split_coverage(client, frames_in(shared / "data" / name), batches=16, trials=100)
    assert held > 0.885 and reach < 1.35
