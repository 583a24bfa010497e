"""What a file's contents and metadata do to a job and to a verdict."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.picture_files import (
    REC_2020,
    decode,
    exr_box,
    named_channels,
    random_pixels,
    write_exr,
    write_exrs,
    write_png,
)
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json


@pytest.fixture(params=["files", "jobs"])
def compare(request):
    """Compares two folders, directly or through a daemon. A push that is refused stands for the outcome."""

    def through_daemon(reference, test, *flags):
        daemon = request.getfixturevalue("daemon")
        for job, folder in (("ref", reference), ("test", test)):
            if (pushed := daemon.ctl("push", job, folder, *flags, expect=None)).returncode:
                return pushed
        return daemon.ctl("compare", "ref", "test", expect=None)

    return through_daemon if request.param == "jobs" else lambda *words: ctl("compare", *words, expect=None)


@pytest.mark.parametrize("flags, weights", [((), [6, 3, 1]), (("--spp", 5), [5, 5, 5])])
def test_recorded_sample_counts_are_weights_unless_spp_is_given(daemon, tmp_path, flags, weights):
    for value, attributes in enumerate([{"cycles.ViewLayer.samples": "6"}, {"samplesPerPixel": 3}, {}]):
        write_exr(tmp_path / f"{value}.exr", np.full((4, 4, 3), value), attributes)
    daemon.ctl("push", "job", tmp_path, *flags)
    status = daemon.json("status", "job")
    assert status["samples"] == sum(weights)
    assert status["mean"] == pytest.approx([np.average([0, 1, 2], weights=weights)] * 3)


def test_an_export_holds_the_mean_and_its_variance_and_can_be_pushed(daemon, tmp_path):
    frames = noisy_frames(1, 5)
    daemon.ctl("push", "job", write_exrs(tmp_path / "batches", frames))
    daemon.ctl("export", "job", tmp_path / "out.exr")
    assert_allclose(decode(tmp_path / "out.exr")[0], np.mean(frames, axis=0), 1e-6)
    assert_allclose(
        decode(tmp_path / "out.exr", layer="variance")[0], np.var(frames, axis=0, ddof=1) / 5, 1e-4
    )
    daemon.ctl("push", "again", tmp_path / "out.exr")
    assert daemon.json("status", "again")["samples"] == 5


def test_a_cropped_file_equals_its_padded_twin(daemon, shared, tmp_path):
    means = []
    for name in ("datawindow_by_oiiotool", "border_nocrop"):
        path = shared / f"data/blender-files/{name}.exr"
        daemon.ctl("push", name, path, path)
        daemon.ctl("export", name, tmp_path / "out.exr")
        means.append(decode(tmp_path / "out.exr")[0])
    assert_array_equal(*means)
    assert means[0].any() and not means[0][0].any()


def test_cropped_batches_get_the_verdict_of_padded_ones(tmp_path):
    frames = noisy_frames(1, 6, shape=(20, 30, 3))
    cropped = write_exrs(tmp_path / "cropped", frames, {"displayWindow": exr_box(0, 0, 48, 32)}, (5, 4))
    padded = write_batches(
        tmp_path / "padded", [np.pad(frame, [(4, 8), (5, 13), (0, 0)]) for frame in frames]
    )
    reference = write_batches(tmp_path / "ref", noisy_frames(2, 6))
    first, second = (ctl_json("compare", reference, test, expect=1) for test in (cropped, padded))
    assert all(first[key] == second[key] for key in ("failed", "worst", "image"))


def test_layer_reaches_the_reader(compare, tmp_path):
    def layered(seed, truth):
        pairs = zip(noisy_frames(seed, 8), noisy_frames(seed + 10, 8, truth), strict=True)
        return [{**named_channels(a, "A.Combined."), **named_channels(b, "B.Combined.")} for a, b in pairs]

    folders = write_exrs(tmp_path / "ref", layered(1, 1)), write_exrs(tmp_path / "test", layered(2, 2))
    unchosen = compare(*folders)
    assert unchosen.returncode == 2 and "--layer: 'A.Combined', 'B.Combined'" in unchosen.stderr
    assert compare(*folders, "--layer", "B").returncode == 1


@pytest.mark.parametrize("name, compression", [("float_dwaa", "DWAA"), ("half_b44", "B44")])
def test_a_lossy_file_is_pushed_with_a_warning(daemon, shared, name, compression):
    done = daemon.ctl("push", "job", shared / f"data/blender-files/{name}.exr")
    assert compression in done.stderr and "lossy" in done.stderr
    assert "lossy" not in daemon.ctl("push", "job", shared / "data/blender-files/float_zip.exr").stderr
    assert daemon.json("status", "job")["batches"] == 2


def test_a_verdict_on_lossy_files_carries_the_warning(compare, shared, tmp_path):
    for number in range(4):
        (tmp_path / f"{number}.exr").symlink_to(shared / "data/blender-files/half_dwaa.exr")
    assert "lossy" in compare(tmp_path, tmp_path).stdout


def test_differing_chromaticities_are_an_error(compare, tmp_path):
    reference = write_exrs(tmp_path / "ref", noisy_frames(1, 4))
    done = compare(reference, write_exrs(tmp_path / "test", noisy_frames(2, 4), {"chromaticities": REC_2020}))
    assert done.returncode == 2 and "chromaticities" in done.stderr


def labelled(folder, seed, colour_id):
    return write_exrs(folder, noisy_frames(seed, 4), {"colorInteropID": colour_id} if colour_id else {})


@pytest.mark.parametrize(
    "first, second, error",
    [
        ("lin_rec709_scene", "lin_ap1_scene", True),
        (None, "lin_rec2020_scene", True),
        (None, "lin_rec709_scene", False),
        ("unknown", "lin_rec709_display", False),
        ("lin_ap1_scene", "data", False),
        ("studio:wide", "studio:wide", False),
    ],
)
def test_colour_ids_that_differ_are_an_error(compare, tmp_path, first, second, error):
    done = compare(labelled(tmp_path / "ref", 1, first), labelled(tmp_path / "test", 1, second))
    assert done.returncode == 2 * error and ("colour space" in done.stderr) >= error


@pytest.mark.parametrize("other", ["studio:narrow", "lin_ap1_scene"])
def test_an_unknown_colour_id_matches_no_other(tmp_path, other):
    folders = labelled(tmp_path / "ref", 1, "studio:wide"), labelled(tmp_path / "test", 1, other)
    message = ctl("compare", *folders, expect=2).stderr
    assert "is studio:wide" in message and f"is {other}" in message


def test_a_folder_of_two_colour_spaces_pushes_nothing(daemon, tmp_path):
    folder = write_batches(tmp_path / "mixed", noisy_frames(1, 1))
    for number, name in enumerate(["lin_ap1_scene", "lin_p3d65_scene"], 1):
        write_exr(folder / f"{number}.exr", noisy_frames(2, 1)[0], {"colorInteropID": name})
    assert "lin_p3d65_scene" in daemon.ctl("push", "job", folder, expect=2).stderr
    assert daemon.json("status")["jobs"] == []


@pytest.mark.parametrize(
    "colour_id, from_job", [("lin_ap1_scene", "lin_ap1_scene"), ("data", ""), ("studio:wide", "studio:wide")]
)
def test_an_export_is_labelled_as_its_batches_were(daemon, tmp_path, colour_id, from_job):
    folder, out = labelled(tmp_path / "batches", 1, colour_id), tmp_path / "out.exr"
    daemon.ctl("push", "job", folder)
    for operand, written in ((folder, colour_id), ("job", from_job)):
        daemon.ctl("export", operand, out)
        assert decode(out)[1]["colour_id"] == written
        assert (b"chromaticities" in out.read_bytes()) == (colour_id == "lin_ap1_scene")


@pytest.mark.parametrize("kind, verdict", [("<f2", "pass"), ("<f4", "fail")])
def test_rounding_to_half_is_allowed_for_only_in_half_files(daemon, tmp_path, kind, verdict):
    """The nearest half to 0.18 is 0.18005, and the top rows have no noise to hide that."""
    frames = np.array(noisy_frames(1, 32, 0.18, spp=2500), "f2")
    frames[:, :16] = 0.18
    folder = write_exrs(tmp_path / "batches", frames, {"samplesPerPixel": 256}, kind=kind)
    daemon.ctl("push", "job", folder)
    for operand in (folder, "job"):
        result = daemon.json("furnace", operand, "--expected", 0.18, "--method", "sequential", expect=None)
        assert result["verdict"] == verdict


def test_different_sizes_are_an_error_that_gives_both(compare, tmp_path):
    reference = write_exrs(tmp_path / "ref", noisy_frames(1, 4))
    done = compare(reference, write_exrs(tmp_path / "test", noisy_frames(2, 4, shape=(30, 40, 3))))
    assert done.returncode == 2 and "48x32" in done.stderr and "40x30" in done.stderr


def test_nan_and_inf_are_counted_and_placed(compare, tmp_path):
    frames = noisy_frames(2, 4)
    frames[2][7, 9, 1], frames[2][8, 1], frames[2][30, 40, 0] = np.nan, np.inf, -np.inf
    done = compare(write_exrs(tmp_path / "ref", noisy_frames(1, 4)), write_exrs(tmp_path / "test", frames))
    assert done.returncode == {"compare": 1, "push": 2}[done.args[1]]
    assert all(fact in done.stderr for fact in ("2.exr", "3 pixels", "(9, 7)"))


def test_the_public_file_with_twelve_non_finite_pixels_is_refused(daemon, shared):
    path = shared / "data/openexr-images/TestImages/BrightRingsNanInf.exr"
    message = daemon.ctl("push", "job", path, expect=2).stderr
    assert "12 pixels" in message and "(320, 320)" in message


@pytest.mark.parametrize("shape", [(1, 1, 3), (32, 48, 3)])
@pytest.mark.parametrize("value, status", [(0, 0), (1, 1)])
def test_black_and_one_pixel_pictures_get_a_verdict(compare, tmp_path, shape, value, status):
    black = write_exrs(tmp_path / "ref", [np.zeros(shape)] * 4)
    done = compare(black, write_exrs(tmp_path / "test", [np.full(shape, value)] * 4))
    assert done.returncode == status and "nan" not in done.stdout.lower().split()


def test_a_broken_or_display_encoded_file_leaves_the_job_as_it_was(daemon, tmp_path):
    good = write_exr(tmp_path / "good.exr", random_pixels())
    daemon.ctl("push", "job", good)
    (tmp_path / "cut.exr").write_bytes(good.read_bytes()[:-10])
    write_png(tmp_path / "shot.png", random_pixels().astype("u1"))
    for name, cause in (("cut.exr", "truncated"), ("shot.png", "display-encoded")):
        message = daemon.ctl("push", "job", tmp_path / name, expect=2).stderr
        assert name in message and cause in message
    assert daemon.json("status", "job")["batches"] == 1
