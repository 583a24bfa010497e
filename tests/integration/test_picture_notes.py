"""What is said of how files were read: channels left out, data windows and sample counts."""

import json

import numpy as np
import pytest
from support.picture_files import exr_box, named_channels, random_pixels, write_exr, write_exrs
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json

COUNTED = {"samplesPerPixel": 16}
FRAME = {"displayWindow": exr_box(0, 0, 48, 32), **COUNTED}


def said(done):
    """All the output, with wrapped rows joined."""
    return " ".join((done.stdout + done.stderr).split())


def notes(result):
    return {note["code"]: note for note in result.get("notes", [])}


def layered(frame):
    nan = np.full_like(frame, np.nan)
    beauty = {**named_channels(frame, "V.Combined."), "V.Combined.A": frame[..., 0]}
    return {**beauty, **named_channels(nan, "V.Normal.", "XYZ"), "Z": nan[..., 0]}


@pytest.mark.parametrize(
    "command", ["compare DIR DIR", "furnace DIR", "push job DIR", "export DIR a.exr", "save DIR a.parity"]
)
def test_batch_commands_say_what_was_judged_and_what_was_not(daemon, tmp_path, command):
    folder = write_exrs(tmp_path / "batches", map(layered, noisy_frames(1, 4)), COUNTED)
    words = [folder if word == "DIR" else word for word in command.split()]
    text = said(daemon.ctl(*words, cwd=tmp_path, expect=None))
    assert text.count("judged R, G, B of 'V.Combined', and not 'V.Combined.A', 'V.Normal', 'Z'") == 1
    (note,) = daemon.json(*words, cwd=tmp_path, expect=None)["notes"]
    assert (note["layer"], note["channels"]) == ("V.Combined", ["R", "G", "B"])
    assert (note["left_out"], note["files"]) == (["V.Combined.A", "V.Normal", "Z"], 4 * words.count(folder))


def test_files_that_are_wholly_judged_get_no_note(tmp_path):
    folder = write_exrs(tmp_path / "batches", noisy_frames(1, 4), COUNTED)
    done = ctl("compare", folder, folder)
    assert "note" not in done.stdout and not done.stderr
    rgba = write_exr(tmp_path / "a.exr", random_pixels(shape=(9, 9, 4)))
    result = ctl_json("golden", rgba, rgba, "--tier", "exact")
    assert (result["summary"], result["notes"]) == ("every value is equal", [])


@pytest.mark.parametrize(
    "names, attributes, word", [("XYZ", {}, "CIE"), ("RGB", {"colorInteropID": "a:b"}, "'a:b'")]
)
def test_an_unusual_colour_space_is_named(tmp_path, names, attributes, word):
    path = write_exr(tmp_path / "a.exr", named_channels(random_pixels(), "", names), attributes)
    assert word in notes(ctl_json("golden", path, path))["colour_space"]["message"]


def test_a_file_that_lacks_the_layer_of_the_others_is_named(tmp_path):
    frames = [{**named_channels(frame), **named_channels(frame, "albedo.")} for frame in noisy_frames(1, 4)]
    frames[2] = {name: plane for name, plane in frames[2].items() if name not in "RG"}
    result = ctl_json("furnace", write_exrs(tmp_path / "batches", frames, COUNTED), expect=None)
    assert [(note["layer"], note["first_file"][-5:]) for note in result["notes"]] == [
        ("", "0.exr"),
        ("albedo", "2.exr"),
    ]


def test_one_channel_leaves_out_the_rest_of_its_layer(tmp_path):
    path = write_exr(tmp_path / "a.exr", layered(random_pixels()))
    (note,) = ctl_json("golden", path, path, "--layer", "V.Combined.G")["notes"]
    assert note["left_out"] == ["V.Combined.A", "V.Combined.B", "V.Combined.R", "V.Normal", "Z"]


@pytest.mark.parametrize(
    "channels, options, code",
    [
        (layered(random_pixels()), {}, "left_out"),
        (random_pixels(), {"attributes": {"displayWindow": exr_box(2, 2, 9, 9)}}, "overscan"),
        (random_pixels(), {"kind": "<u4"}, "integers"),
    ],
)
def test_golden_claims_no_more_than_it_compared(tmp_path, channels, options, code):
    path = write_exr(tmp_path / "a.exr", channels, **options)
    result = ctl_json("golden", path, path, "--tier", "exact")
    text = said(ctl("golden", path, path, "--tier", "exact"))
    assert "every value" not in result["summary"] + text and notes(result)[code]["message"] in text


def test_a_suite_says_what_its_golden_left_out(suite):
    write_exr(suite.folder / "render.exr", layered(random_pixels()))
    suite.write("[one]\ngate = golden\ngolden = one.exr\ncommand = cp render.exr {output}\n")
    suite.run("--update")
    case = suite.case()
    assert "not 'V.Normal', 'Z'" in case["summary"] and "left_out" in notes(case["result"])


def test_hundreds_of_odd_names_stay_a_short_text(tmp_path):
    pixels = random_pixels()
    passes = {f"\x1b[2J{number:03}é{'x' * 20}.Y": pixels[..., 0] for number in range(500)}
    path = write_exr(tmp_path / "a.exr", {**named_channels(pixels), **passes})
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xff\xfe"))
    text = ctl("golden", path, path).stdout
    assert "\x1b" not in text and " more" in text and len(text) < 1500
    assert "more" in notes(json.loads(ctl("golden", path, path, "--json").stdout))["left_out"]["message"]


@pytest.fixture
def crop(tmp_path):
    return write_exrs(tmp_path / "crop", [frame[4:24, 5:35] for frame in noisy_frames(1, 8)], FRAME, (5, 4))


@pytest.fixture
def full(tmp_path):
    return write_exrs(tmp_path / "full", noisy_frames(1, 8), FRAME)


def test_a_crop_against_a_full_frame_names_both_windows_and_a_region_that_passes(crop, full):
    for first, second in ((crop, full), (full, crop)):
        for words in (("golden", first / "0.exr", second / "0.exr"), ("compare", first, second)):
            text = said(ctl(*words, expect=1))
            assert "30x20 at (5, 4)" in text and "48x32 at (0, 0)" in text
            assert "data_windows_differ" in notes(ctl_json(*words, expect=1))
        assert "--region 5,4,30,20" in text
        ctl("compare", first, second, "--region", "5,4,30,20")


def test_a_crop_alone_is_named(daemon, crop):
    assert "data window" in said(ctl("furnace", crop, expect=1))
    assert "data window" in said(daemon.ctl("push", "job", crop))


def test_batches_whose_windows_differ_are_named(daemon, crop, full):
    (crop / "3.exr").replace(full / "3.exr")
    assert notes(daemon.json("push", "job", full))["data_windows_differ"]["first_file"] == str(full / "3.exr")


def test_a_missing_sample_count_is_said_unless_spp_is_given(daemon, tmp_path):
    folder = write_batches(tmp_path / "batches", noisy_frames(1, 4))
    for words in (("furnace", folder), ("push", "job", folder), ("status", folder, "--json")):
        assert daemon.ctl(*words, expect=None).stderr.count("no sample count") == 1
        assert not daemon.ctl(*words, "--spp", 4, expect=None).stderr


def test_a_folder_in_which_only_some_files_record_a_count_is_named(full):
    write_exr(full / "5.exr", noisy_frames(2, 1)[0])
    note = notes(ctl_json("furnace", full, expect=None))["mixed_sample_counts"]
    assert note["first_file"] == str(full / "5.exr") and "--spp" in note["message"]
