"""Finished pictures as a side: exports, converged and exact pictures, and means with a variance."""

import numpy as np
import pytest
from support.binding import client_fixture, needs_library  # noqa: F401
from support.picture_files import decode, listed_layers, named_channels, write_exr, write_exrs
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json

SPP = 64
COUNTED = {"samplesPerPixel": SPP}
SEQUENTIAL = ("--method", "sequential", "--tolerance", "5%")
METHODS = [(), SEQUENTIAL]
TRUTH = np.zeros((32, 48, 3)) + np.linspace(0.2, 1, 48)[:, None]


def batches(folder, seed, gain=1.0, attributes=COUNTED):
    return write_exrs(folder, noisy_frames(seed, 16, TRUTH * gain, SPP), attributes)


def converged(samples=4096):
    return noisy_frames(99, 1, TRUTH, samples)[0]


def codes(result):
    return {note["code"] for note in result.get("notes", [])} | set(result["warning_codes"])


@pytest.fixture
def same(tmp_path):
    return batches(tmp_path / "same", 1)


@pytest.fixture
def bright(tmp_path):
    return batches(tmp_path / "bright", 2, 1.03)


@pytest.fixture
def pair(tmp_path):
    """As Mitsuba keeps a reference."""
    (tmp_path / "pair").mkdir()
    write_exr(tmp_path / "pair/box.exr", converged())
    write_exr(tmp_path / "pair/box_var.exr", TRUTH**2)
    return tmp_path / "pair"


@pytest.mark.parametrize("method", METHODS)
def test_each_kind_of_reference_passes_its_equal_and_fails_a_brighter_one(
    tmp_path, same, bright, pair, method
):
    ctl("export", batches(tmp_path / "ref", 3), tmp_path / "export.exr")
    bare = write_pfm(tmp_path / "bare.pfm", converged())
    for ref, options, code in [
        (tmp_path / "export.exr", (), None),
        (write_exr(tmp_path / "counted.exr", converged(), {"samplesPerPixel": 4096}), (), "assumed_noise"),
        (bare, ("--ref-samples", 4096), "assumed_noise"),
        (bare, ("--ref-variance", pair / "box_var.exr", "--ref-samples", 4096), None),
        (bare, ("--ref-variance", pair / "box_var.exr"), "assumed_samples"),
        (write_pfm(tmp_path / "exact.pfm", TRUTH), ("--ref-exact",), None),
        (write_batches(tmp_path / "alone", [TRUTH]), ("--ref-exact",), None),
        (pair, ("--ref-samples", 4096), "variance_beside"),
        (pair / "box.exr", (), "variance_beside"),
    ]:
        said = codes(ctl_json("compare", ref, same, *options, *method))
        assert code in said if code else not said & {"assumed_noise", "assumed_samples"}
        ctl("compare", ref, bright, *options, *method, expect=1)


@pytest.mark.parametrize("method", METHODS)
def test_a_finished_picture_may_be_the_test(tmp_path, same, bright, pair, method):
    ctl("export", batches(tmp_path / "test", 3), tmp_path / "export.exr")
    exact = write_exr(tmp_path / "exact.exr", TRUTH)
    for test in ((exact, "--exact"), (tmp_path / "export.exr",), (pair, "--samples", 4096)):
        ctl("compare", same, *test, *method)
        ctl("compare", bright, *test, *method, expect=1)
    white = write_exr(tmp_path / "white.exr", np.ones_like(TRUTH))
    ctl("furnace", white, "--exact", *method)
    ctl("furnace", white, "--exact", "--expected", 1.1, *method, expect=1)


@pytest.mark.parametrize("method", METHODS)
def test_a_furnace_may_expect_a_picture(daemon, tmp_path, same, bright, method):
    exact = write_exr(tmp_path / "exact.exr", TRUTH)
    daemon.ctl("push", "same", same)
    assert daemon.json("furnace", "same", "--expected", exact, "--map", tmp_path / "m.png", *method)[
        "furnace"
    ]
    ctl("furnace", bright, "--expected", exact, *method, expect=1)


def test_what_a_picture_lacks_is_named(tmp_path, same):
    bare = write_exr(tmp_path / "bare.exr", TRUTH)
    message = ctl("compare", bare, same, expect=2).stderr
    assert all(option in message for option in ("--ref-samples", "--ref-variance", "--ref-exact"))
    assert "--exact" in ctl("compare", same, bare, expect=2).stderr
    assert "./bare.exr" in ctl("compare", "bare.exr", same, "--ref-exact", cwd=tmp_path, expect=2).stderr


def test_the_tests_spp_is_not_the_references_count(tmp_path, same):
    ref = write_exr(tmp_path / "ref.exr", converged(), {"samplesPerPixel": 4096})
    assert ctl_json("compare", ref, same, "--spp", SPP, "--warmup", 2)["samples"] == {
        "ref": 4096,
        "test": 14 * SPP,
    }


def test_borrowed_noise_needs_the_tests_true_counts(daemon, tmp_path, pair):
    uncounted = batches(tmp_path / "uncounted", 1, attributes={})
    daemon.ctl("push", "job", uncounted)
    for ref in (write_exr(tmp_path / "ref.exr", converged(), {"samplesPerPixel": 4096}), pair):
        assert "--spp" in ctl("compare", ref, uncounted, expect=2).stderr
        assert "doubtful_counts" not in codes(ctl_json("compare", ref, uncounted, "--spp", SPP))
        assert "doubtful_counts" in codes(daemon.json("compare", ref, "job", expect=None))
    assert "doubtful_counts" in codes(ctl_json("compare", uncounted, pair, expect=None))


@pytest.mark.parametrize(
    "line, words",
    [
        ("compare ./a.exr same/ --ref-exact --ref-samples 9", "contradict"),
        ("compare ./a.exr same/ --ref-exact --ref-variance a.exr", "contradict"),
        ("compare ./a.exr same/ --ref-exact --ref-running", "contradict"),
        ("compare ./a.exr same/ --ref-samples 9 --ref-running", "one finished picture"),
        ("compare same/ ./a.exr --exact --samples 9", "contradict"),
        ("compare same/ same/ --ref-exact", "one of 16"),
        ("compare same/ same/ --exact", "one of 16"),
        ("compare a.parity same/ --ref-exact", "state file"),
        ("compare one two --exact", "is a job"),
        ("furnace same/ --ref-exact", "furnace"),
        ("furnace same/ --expected ./a.exr --all-layers", "one layer"),
        ("furnace same/ --expected ./absent.exr", "./absent.exr"),
        ("compare ./a.exr same/ --ref-variance ./a.exr", "its own variance"),
        ("compare ./a.exr same/ --ref-variance small.exr", "4x4"),
        ("compare ./a.exr same/ --ref-variance negative.exr", "negative"),
        ("compare ./nan.exr same/ --ref-exact", "NaN"),
    ],
)
def test_contradictions_are_refused(tmp_path, same, line, words):
    for name, pixels in {
        "a": TRUTH,
        "small": TRUTH[:4, :4],
        "negative": -TRUTH,
        "nan": TRUTH * np.nan,
    }.items():
        write_exr(tmp_path / f"{name}.exr", pixels)
    assert words in ctl(*line.split(), cwd=tmp_path, expect=2).stderr


def test_a_mean_and_its_variance_are_never_batches(daemon, tmp_path, same, pair):
    for paths in ([pair], sorted(pair.iterdir(), reverse=True)):
        assert "box_var.exr looks like the variance" in daemon.ctl("push", "job", *paths, expect=2).stderr
    ctl("save", pair, tmp_path / "pair.parity", "--samples", 4096)
    ctl("compare", tmp_path / "pair.parity", same)
    write_exr(pair / "another.exr", TRUTH)
    assert "variance" in ctl("compare", pair, same, expect=2).stderr


def correlated(seed):
    """Each batch has a gain of its own, which no pixel's variance shows."""
    gains = np.random.default_rng(seed).normal(1, 0.02, 24)
    return [frame * gain for frame, gain in zip(noisy_frames(seed, 24, TRUTH, SPP), gains, strict=True)]


@pytest.mark.parametrize("method", METHODS)
def test_an_export_gives_its_jobs_verdict(tmp_path, method):
    def layered(seed):
        return [
            named_channels(f) | {"Z": f[..., 0] * 2, "S.1": f[..., 1], "S.2": f[..., 2]}
            for f in correlated(seed)
        ]

    for seed, name in enumerate(("ref", "test")):
        ctl(
            "save",
            write_exrs(tmp_path / name, layered(seed), COUNTED),
            tmp_path / f"{name}.parity",
            "--all-layers",
        )
    ctl("export", tmp_path / "ref.parity", tmp_path / "ref.exr")
    for options in ((), ("--all-layers",), ("--layer", "S")):
        job, export = (
            ctl_json("compare", tmp_path / ref, tmp_path / "test.parity", *options, *method, expect=None)
            for ref in ("ref.parity", "ref.exr")
        )
        assert export["verdict"] == job["verdict"] and "assumed_independent" not in codes(export)
        assert export["difference"]["upper"] == pytest.approx(job["difference"]["upper"], 1e-3)
        assert {layer["name"] for layer in export["layers"]} == {layer["name"] for layer in job["layers"]}


def test_an_edited_or_older_export_falls_back_to_independent_pixels(tmp_path, same):
    path = tmp_path / "ref.exr"
    ctl("export", batches(tmp_path / "ref", 3), path)
    assert "assumed_independent" not in codes(ctl_json("compare", path, same, *SEQUENTIAL))
    mean, variance = decode(path)[0], decode(path, layer="variance")[0]
    stored = path.read_bytes()
    start = stored.index(b"paritySpread\0") + len(b"paritySpread\0")
    spread = stored[start + 4 :][: int.from_bytes(stored[start : start + 4], "little")]
    for gain, attributes, fits in [(1, True, True), (1.0001, True, False), (1, False, False)]:
        channels = named_channels(mean * np.float32(gain)) | named_channels(variance, "variance.")
        write_exr(
            path, channels, COUNTED | ({"parity.spread.R": ("paritySpread", spread)} if attributes else {})
        )
        assert ("assumed_independent" in codes(ctl_json("compare", path, same, *SEQUENTIAL))) != fits


LAYER_SETS = [
    {"RGB": 3, "A": 1, "Depth": 1, "S0": 12, "uv": 2},
    {"View.Combined": 3, "View.Combined.A": 1, "View.Normal": 3, "View.Normal.X": 1},
    {"R": 1, "G": 1, "B": 1, "Y": 1, "rgba": 4, "id": 1, "é .x": 2},
    {"Gloss": 3},
    {"Depth": 1},
    {"S0": 5},
]


@needs_library
@pytest.mark.parametrize("widths", LAYER_SETS)
def test_an_export_reads_back_as_the_same_layers(daemon, client, tmp_path, widths):
    rng = np.random.default_rng(1)
    for _ in range(4):
        frame = {name: rng.random((8, 8, width), np.float32) for name, width in widths.items()}
        client.push("job", frame, channel_names={"rgba": "RGBA"} if "rgba" in widths else None)
    client.flush()
    daemon.ctl("export", "job", tmp_path / "a.exr")
    job, export = (
        {x["name"]: x for x in listed_layers(daemon.json("status", s))} for s in ("job", tmp_path / "a.exr")
    )
    assert job.keys() == export.keys()
    for name, layer in job.items():
        assert export[name]["mean"] == pytest.approx(layer["mean"], 1e-5)
        assert export[name]["noise"] == pytest.approx(layer["noise"], 1e-5)
        (alone,) = listed_layers(ctl_json("status", tmp_path / "a.exr", "--layer", name))
        assert (alone["name"], alone["mean"]) == (name, export[name]["mean"])


def test_a_lone_layer_is_exported_as_r_g_and_b(tmp_path):
    folder = write_exrs(tmp_path / "a", [{"Depth.Z": f[..., 0], "Y": f[..., 1]} for f in noisy_frames(1, 2)])
    ctl("export", folder, tmp_path / "a.exr", "--layer", "Depth")
    assert all(f"\0{name}\0".encode() in (tmp_path / "a.exr").read_bytes() for name in ("G", "variance.B"))


@needs_library
def test_a_layer_called_variance_is_not_exported_over_the_real_one(daemon, client, tmp_path):
    for frame in noisy_frames(1, 4):
        client.push("job", {"RGB": frame, "variance": frame * 0 + 7})
    client.flush()
    assert "'variance' is left out" in daemon.ctl("export", "job", tmp_path / "a.exr").stderr
    assert decode(tmp_path / "a.exr", layer="variance")[0].max() < 1


def test_an_export_is_no_cleaner_than_its_job(tmp_path, same):
    frames = noisy_frames(3, 16, TRUTH, SPP)
    averages = np.cumsum(frames, 0) / np.arange(1, 17)[:, None, None, None]
    for name, batch_list, on_export, status, on_compare in [
        ("nan", [*frames, TRUTH * np.nan], "NaN", 1, "non-finite"),
        ("running", averages, "running averages", 2, "--running"),
        ("repeated", [*frames, frames[0]], "repeated", 0, "repeated"),
    ]:
        path = tmp_path / f"{name}.exr"
        assert on_export in ctl("export", write_exrs(tmp_path / name, batch_list, COUNTED), path).stderr
        done = ctl("compare", path, same, expect=status)
        assert on_compare in done.stdout + done.stderr
    ctl("save", tmp_path / "nan.exr", tmp_path / "nan.parity")
    ctl("compare", tmp_path / "nan.parity", same, expect=1)
    ctl("compare", tmp_path / "nan.parity", same, "--allow-nonfinite")


def test_an_export_is_pushed_as_a_batch_with_a_word_and_without_its_variance(daemon, tmp_path, same):
    ctl("export", same, tmp_path / "a.exr")
    assert "looks like an export" in daemon.ctl("push", "job", tmp_path / "a.exr", "--all-layers").stderr
    assert [layer["name"] for layer in listed_layers(daemon.json("status", "job"))] == ["RGB"]
