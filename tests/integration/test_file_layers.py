"""Layers read from EXR files: their names, what is refused, and the verdicts on them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.picture_files import (
    decode,
    exr_box,
    listed_layers,
    named_channels,
    random_pixels,
    write_exr,
    write_exrs,
)
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json

COUNTED = {"samplesPerPixel": 16}
SEQUENTIAL = ("--method", "sequential")
METHODS = [(), SEQUENTIAL]
BANDS = [f"{band},5nm" for band in range(850, 1160, 10)]


def passes(seed, count=12, gloss=1.0, prefix="View.", shape=(16, 24)):
    """Batches as Cycles saves them."""
    truth = np.array([1, 1, 1, 1, gloss, gloss, gloss, 5, 1, 2, 3])
    names = ["Combined." + c for c in "RGBA"] + ["Gloss." + c for c in "RGB"] + ["Depth.Z"]
    names += ["Normal." + c for c in "XYZ"]
    frames = noisy_frames(seed, count, truth, shape=(*shape, len(names)))
    return [named_channels(frame, prefix, names) for frame in frames]


def folder_of(tmp_path, name, frames):
    return write_exrs(tmp_path / name, frames, COUNTED)


def layers_of(status):
    return {layer["name"]: layer["channel_names"] for layer in listed_layers(status)}


def failing(result):
    return [layer["name"] for layer in result["layers"] if layer["verdict"] == "fail"]


@pytest.fixture
def cycles(shared):
    return shared / "data/layers/cycles"


@pytest.mark.parametrize("method", METHODS)
def test_cycles_names_the_pass_or_the_alpha_that_changed(daemon, cycles, method):
    for name in ("baseline", "no_glossy_light", "opaque_film"):
        daemon.ctl("push", name, cycles / name, "--all-layers")
    for side in (str, cycles.joinpath):
        ask = ("--all-layers", *method)
        gloss = failing(daemon.json("compare", side("baseline"), side("no_glossy_light"), *ask, expect=1))
        assert "GlossDir" in gloss and not [name for name in gloss if name.startswith("Diff")]
        film = failing(daemon.json("compare", side("baseline"), side("opaque_film"), *ask, expect=1))
        assert "Combined.A" in film


def test_pbrt_films_push_whole(daemon, shared):
    pushed = daemon.json("push", "gbuffer", shared / "data/layers/pbrt/gbuffer", "--all-layers")
    assert pushed["notes"][0]["left_out"] == ["RelativeVariance", "Variance"]
    names = ["RGB", "Albedo", "N", "Ns", "P", "dzdx", "dzdy", "u", "v"]
    assert sorted(layers_of(daemon.json("status", "gbuffer"))) == sorted(names)
    daemon.ctl("push", "spectral", shared / "data/layers/pbrt/spectral", "--all-layers")
    bands = layers_of(daemon.json("status", "spectral"))["S0"]
    assert (len(bands), bands[1]) == (16, "404,062nm")


@pytest.mark.parametrize("method", METHODS)
def test_an_error_in_one_band_is_found_and_named(daemon, tmp_path, method):
    """The files have no picture besides their bands, whose names do not sort as text."""
    truth = np.ones(31)
    for seed, name in enumerate(("ref", "test")):
        frames = noisy_frames(seed, 16, truth, shape=(32, 48, 31))
        folder = folder_of(tmp_path, name, [named_channels(frame, "S0.", BANDS) for frame in frames])
        daemon.ctl("push", name, folder, "--all-layers")
        truth[19] = 1.03
    assert layers_of(daemon.json("status", "test")) == {"S0": BANDS}
    for side in (str, tmp_path.joinpath):
        done = daemon.ctl("compare", side("ref"), side("test"), "--all-layers", *method, expect=1)
        assert BANDS[19] in done.stdout.partition("\n")[0]
    assert "--all-layers" in ctl("status", tmp_path / "ref", expect=2).stderr


FILE = {
    "R": 1, "G": 2, "B": 3, "A": 4, "u": 5, "N.X": 6, "N.Y": 7, "N.Z": 8, "Depth.Z": 9,
    "Denoising Albedo.R": 10, "Denoising Albedo.G": 11, "Denoising Albedo.B": 12,
    "Vector.X": 13, "Vector.Y": 14, "Vector.Z": 15, "Vector.W": 16,
}  # fmt: skip
VIEW = {"V.Combined." + c: value for value, c in enumerate("RGBA", 1)} | {
    "V." + name: value for name, value in FILE.items() if "." in name
}


def constant(path, values):
    return write_exr(path, {name: np.full((4, 4), value) for name, value in values.items()}, COUNTED)


@pytest.mark.parametrize(
    "values, typed, name, means",
    [
        (FILE, "RGB", "RGB", [1, 2, 3]),
        (FILE, "Combined", "RGB", [1, 2, 3]),
        (FILE, "A", "A", [4]),
        (FILE, "Combined.A", "A", [4]),
        (FILE, "u", "u", [5]),
        (FILE, "N", "N", [6, 7, 8]),
        (FILE, "Vector", "Vector", [13, 14, 15, 16]),
        (VIEW, "Combined", "Combined", [1, 2, 3]),
        (VIEW, "combined", "Combined", [1, 2, 3]),
        (FILE, "depth", "Depth", [9]),
        (VIEW, "V", "Combined", [1, 2, 3]),
        (VIEW, "A", "Combined.A", [4]),
        (VIEW, "Combined.A", "Combined.A", [4]),
        (VIEW, "N", "N", [6, 7, 8]),
        (VIEW, "V.N", "N", [6, 7, 8]),
        (VIEW, "N.Y", "N.Y", [7]),
        (VIEW, "V.N.Y", "N.Y", [7]),
        (VIEW, "Depth", "Depth", [9]),
        (VIEW, "V.Depth.Z", "Depth", [9]),
        (VIEW, "Denoising Albedo", "Denoising Albedo", [10, 11, 12]),
        (VIEW | {"W.Combined.Y": 1}, "N", "V.N", [6, 7, 8]),
    ],
)
def test_a_layer_is_found_by_its_plain_name(tmp_path, values, typed, name, means):
    (layer,) = listed_layers(ctl_json("status", constant(tmp_path / "a.exr", values), "--layer", typed))
    assert (layer["name"], layer["mean"]) == (name, means)


def test_an_unknown_or_ambiguous_name_lists_the_candidates(tmp_path):
    path = constant(tmp_path / "a.exr", VIEW)
    assert "'Combined.A', 'Denoising Albedo'" in ctl("status", path, "--layer", "Nn", expect=2).stderr
    constant(path, VIEW | {"W.N.X": 1, "W.N.Y": 1})
    assert "'V.N', 'W.N'" in ctl("status", path, "--layer", "N", expect=2).stderr


def test_status_lists_the_layers_of_a_job_a_state_file_and_a_folder(daemon, tmp_path):
    folder = folder_of(tmp_path, "a", passes(1, 4))
    daemon.ctl("push", "job", folder, "--all-layers")
    ctl("save", folder, tmp_path / "a.parity", "--all-layers")
    listed = listed_layers(daemon.json("status", "job"))
    assert [layer["name"] for layer in listed] == ["Combined", "Combined.A", "Depth", "Gloss", "Normal"]
    assert_allclose(listed[-1]["mean"], [1, 2, 3], 0.05)
    for words in ((tmp_path / "a.parity",), (folder, "--all-layers")):
        assert listed_layers(ctl_json("status", *words)) == listed
    rows = daemon.ctl("status", "job").stdout.partition("MEAN\n")[2].splitlines()
    assert [row.split()[0] for row in rows] == [layer["name"] for layer in listed]


def test_what_is_no_mean_is_left_out_unless_it_is_named(tmp_path):
    path = constant(tmp_path / "a.exr", {**VIEW, "V.IndexOB.X": 1, "V.CryptoObject00.r": 1})
    done = ctl("status", path, "--all-layers")
    assert (
        "no means of samples: 'V.CryptoObject00', 'V.IndexOB'" in done.stderr and "Index" not in done.stdout
    )
    assert "IndexOB" in layers_of(ctl_json("status", path, "--all-layers", "--layer", "IndexOB"))
    whole = write_exr(tmp_path / "b.exr", {"label": np.ones((4, 4))}, kind="<u4")
    assert "none of its layers" in ctl("status", whole, "--all-layers", expect=2).stderr
    assert listed_layers(ctl_json("status", whole, "--layer", "label"))[0]["mean"] == [1]


def test_too_many_channels_or_values_are_refused(tmp_path):
    path = constant(tmp_path / "a.exr", {f"S0.{band}": 1 for band in range(257)})
    message = ctl("status", path, "--all-layers", expect=2).stderr
    assert "'S0'" in message and "256" in message
    path = constant(path, {f"S0.{band}": 1 for band in range(256)})
    assert listed_layers(ctl_json("status", path, "--all-layers"))[0]["channels"] == 256
    bands = {f"S0.{band}": np.ones((1, 1)) for band in range(200)}
    write_exr(path, bands, {"displayWindow": exr_box(0, 0, 16384, 16384)})
    assert "2^31 values" in ctl("status", path, "--all-layers", expect=2).stderr


def test_files_with_different_layers_push_nothing(daemon, tmp_path):
    frames = passes(1, 4)
    del frames[2]["View.Depth.Z"]
    done = daemon.ctl("push", "job", folder_of(tmp_path, "a", frames), "--all-layers", expect=2)
    assert "Depth" in done.stderr and "2.exr" in done.stderr and daemon.json("status")["jobs"] == []


def test_only_the_named_layers_are_judged(tmp_path):
    ref, test = folder_of(tmp_path, "ref", passes(1)), folder_of(tmp_path, "test", passes(2, gloss=1.2))
    assert "layers" not in ctl_json("compare", ref, test)
    result = ctl_json("compare", ref, test, "--layer", "Normal", "--layer", "View.Combined", "--layer", "A")
    assert {layer["name"] for layer in result["layers"]} == {"Normal", "Combined", "Combined.A"}
    assert failing(ctl_json("compare", ref, test, "--layer", "Gloss", "--layer", "Depth", expect=1)) == [
        "Gloss"
    ]
    ctl("furnace", test, "--layer", "Depth", "--expected", 5)
    ctl("furnace", test, "--layer", "Depth", "--expected", 6, expect=1)


def test_sides_may_spell_a_layer_differently(daemon, tmp_path):
    layered = folder_of(tmp_path, "layered", passes(1))
    bare = [
        {name.removeprefix("Combined."): plane for name, plane in f.items()} for f in passes(2, prefix="")
    ]
    bare = folder_of(tmp_path, "bare", bare)
    daemon.ctl("push", "job", layered, "--all-layers")
    for sides in ((layered, bare), (bare, layered), ("job", bare), (bare, "job")):
        result = daemon.json(
            "compare", *sides, "--layer", "Combined", "--layer", "Combined.A", "--layer", "Depth"
        )
        assert len(result["layers"]) == 3


@pytest.mark.parametrize("layer, truth", [("Gloss", 2), ("Depth", 5)])
def test_a_named_layer_compares_with_a_plain_file(daemon, tmp_path, layer, truth):
    layered = folder_of(tmp_path, "layered", passes(1, gloss=2))
    daemon.ctl("push", "job", layered, "--all-layers")
    same = folder_of(tmp_path, "same", noisy_frames(2, 12, truth, shape=(16, 24, 3)))
    other = write_batches(tmp_path / "other", noisy_frames(2, 12, 1, shape=(16, 24, 3)))
    for side in (layered, "job"):
        for plain, status in ((same, 0), (other, 1)):
            daemon.ctl("compare", side, plain, "--layer", layer, expect=status)
            daemon.ctl("compare", plain, side, "--layer", layer, expect=status)
    for words in (("compare", same, same), ("compare", same, other), ("furnace", same), ("push", "b", same)):
        assert layer in daemon.ctl(*words, "--layer", layer, expect=2).stderr
    write_exr(layered / "3.exr", random_pixels(shape=(16, 24, 3)))
    assert "3.exr lacks" in ctl("compare", layered, same, "--layer", layer, expect=2).stderr


def test_a_scalar_goes_on_feeding_a_job_that_holds_it_as_grey(daemon, tmp_path):
    daemon.ctl("push", "grey", write_batches(tmp_path / "grey", [np.full((16, 24, 3), 5)]), "--spp", 16)
    folder = folder_of(tmp_path, "a", passes(1, 4))
    status = daemon.json("push", "grey", folder, "--layer", "Depth")
    assert status["batches"] == 5 and status["mean"] == pytest.approx([5] * 3, 0.05)
    daemon.ctl("push", "normals", folder, "--layer", "Normal")
    assert "Depth" in daemon.ctl("push", "normals", folder, "--layer", "Depth", expect=2).stderr


def test_an_infinite_depth_spoils_no_job_and_says_how_to_go_on(daemon, tmp_path):
    frames = passes(1, 4)
    frames[1]["View.Depth.Z"][0] = np.inf
    folder = folder_of(tmp_path, "a", frames)
    message = daemon.ctl("push", "job", folder, "--all-layers", expect=2).stderr
    assert "'Depth'" in message and "--layer" in message and daemon.json("status")["jobs"] == []
    assert "finite depth" in " ".join(ctl("furnace", folder, "--layer", "Depth", expect=1).stdout.split())


@pytest.mark.slow
def test_parts_may_differ_in_order_type_and_window(tmp_path):
    oiio = pytest.importorskip("OpenImageIO")
    parts = {
        "beauty": (random_pixels(1, (70, 9, 4)), "RGBA", "float", 0),
        "normal": (random_pixels(2, (70, 9, 3)), "XYZ", "half", 0),
        "depth": (random_pixels(3, (60, 9, 1)), "Z", "float", 10),
    }
    (tmp_path / "in").mkdir()
    for number, order in enumerate((list(parts), list(parts)[::-1])):
        specs = []
        for name in order:
            pixels, channels, kind, top = parts[name]
            spec = oiio.ImageSpec(9, len(pixels), len(channels), kind)
            spec.channelnames, spec.y, spec.full_height = tuple(channels), top, 70
            spec.attribute("oiio:subimagename", name)
            specs.append(spec)
        out, path = oiio.ImageOutput.create("exr"), str(tmp_path / f"in/{number}.exr")
        assert out.open(path, tuple(specs))
        for index, name in enumerate(order):
            assert index == 0 or out.open(path, specs[index], "AppendSubimage")
            assert out.write_image(parts[name][0])
        assert out.close()
    ctl("export", tmp_path / "in", tmp_path / "out.exr", "--all-layers")
    expected = {
        "beauty": parts["beauty"][0][..., :3],
        "beauty.A": parts["beauty"][0][..., [3] * 3],
        "normal": parts["normal"][0].astype("f2"),
        "depth": np.pad(parts["depth"][0][..., [0] * 3], [(10, 0), (0, 0), (0, 0)]),
    }
    for name, pixels in expected.items():
        assert_array_equal(decode(tmp_path / "out.exr", layer=name)[0], pixels)


def test_the_map_shows_the_layer_that_differs_and_its_signs(tmp_path):
    def frames(seed, bump):
        truth = np.zeros((32, 48, 3)) + np.where(np.arange(48) < 24, -1, 1)[:, None]
        truth[8:16, 8:16] += bump
        pairs = zip(noisy_frames(seed, 12), noisy_frames(seed + 10, 12), strict=True)
        return [named_channels(a) | named_channels(truth + (b - 1) / 8, "N.", "XYZ") for a, b in pairs]

    sides = folder_of(tmp_path, "ref", frames(1, 0)), folder_of(tmp_path, "test", frames(2, 0.5))
    ctl("compare", *sides, "--all-layers", "--map", tmp_path / "map.png", expect=1)
    top, gap = 64, 12  # a line lower than a plain picture's
    drawn = decode(tmp_path / "map.png", "raster")[0][top : top + 320, :, 0]
    ref, test = drawn[:, gap : gap + 480], drawn[:, 2 * gap + 480 :]
    assert ref[:, :240].max() < 20 and ref[:, 240:].min() > 235
    assert 45 < test[100:140, 100:140].mean() < 85


def test_a_named_layer_takes_the_name_that_its_job_has(daemon, tmp_path):
    """Beside a composite, the view layer stays in the name."""
    composite = constant(tmp_path / "a.exr", VIEW | {"Composite.Combined.Y": 1})
    for path in (composite, constant(tmp_path / "b.exr", VIEW)):
        daemon.ctl("push", "job", path, "--layer", "V.Combined", "--layer", "N")
    assert list(layers_of(daemon.json("status", "job"))) == ["V.Combined", "V.N"]
    daemon.ctl("export", "job", tmp_path / "out.exr", "--layer", "N")
    assert list(layers_of(ctl_json("status", tmp_path / "out.exr"))) == ["V.N"]
    assert "V.N" in daemon.ctl("export", "job", tmp_path / "out.exr", "--layer", "M", expect=2).stderr


def test_sums_have_layers_too(daemon, tmp_path):
    samples = np.array(noisy_frames(1, 8, np.arange(1, 9), shape=(8, 8, 8)))
    names = [*"RGB", *(f"S0.{band}" for band in range(5))]
    write_exr(tmp_path / "sum.exr", named_channels(samples.sum(0), "", names))
    write_exr(tmp_path / "sum_sq.exr", named_channels((samples**2).sum(0), "", names))
    daemon.ctl("push", "job", tmp_path, "--samples", 8, "--all-layers")
    bands = listed_layers(daemon.json("status", "job"))[1]
    assert_allclose(bands["mean"], samples.mean((0, 1, 2))[3:], 1e-6)
    error = np.sqrt(samples[..., 3:].var(0, ddof=1).mean() / 8)
    assert bands["noise"] == pytest.approx(error / samples[..., 3:].mean(), 1e-4)


def test_a_subsampled_channel_is_read_only_by_name(tmp_path):
    full, coarse = random_pixels(1, (72, 6)), random_pixels(2, (36, 3))
    path = write_exr(tmp_path / "a.exr", {"Y": full, "small": coarse}, sampling={"small": 2})
    assert list(layers_of(ctl_json("status", path, "--all-layers"))) == ["Y"]
    assert_array_equal(decode(path, layer="small")[0][..., 0], coarse.repeat(2, 0).repeat(2, 1))


def test_a_golden_may_be_any_layer_of_three_channels(tmp_path):
    paths = constant(tmp_path / "a.exr", VIEW), constant(tmp_path / "b.exr", VIEW | {"V.N.Y": 0})
    ctl("golden", *paths, "--layer", "Depth")
    ctl("golden", *paths, "--layer", "N", expect=1)
    assert "4 channels" in ctl("golden", *paths, "--layer", "Vector", expect=2).stderr


def test_a_pass_that_blender_renamed_answers_to_both_its_names(daemon, tmp_path):
    def renamed(name, seed, gloss=1.0):
        frames = passes(seed, gloss=gloss)
        return folder_of(
            tmp_path, name, [{key.replace("Gloss", name): frame[key] for key in frame} for frame in frames]
        )

    old, new = renamed("GlossDir", 1), renamed("Glossy Direct", 2, 1.5)
    for job, folder in (("old", old), ("new", new)):
        daemon.ctl("push", job, folder, "--all-layers")
    for sides in ((old, new), ("old", "new"), (old, "new")):
        assert failing(daemon.json("compare", *sides, "--all-layers", expect=1)) == ["Glossy Direct"]
        for typed in ("GlossDir", "glossy direct", "View.Glossy Direct"):
            daemon.ctl("compare", *sides, "--layer", typed, expect=1)
    same = {key.replace("Gloss", "Glossy Direct"): pixels for key, pixels in passes(1)[0].items()}
    for flags in (("--all-layers",), ("--layer", "GlossDir")):
        ctl("golden", min(old.iterdir()), write_exr(tmp_path / "same.exr", same), *flags)
