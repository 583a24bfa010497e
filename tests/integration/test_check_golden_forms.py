"""Golden cases with alternatives, folders, masks and layers."""

import numpy as np
import pytest
from support.goldens import changed, ramp, write_picture
from support.picture_files import named_channels, write_exr


def write_case(suite, golden, *keys, command="cp render.pfm {output}"):
    suite.write("\n".join(["[a]", "gate = golden", f"golden = {golden}", f"command = {command}", *keys]))


def goldens(suite):
    return {name: state for name, state in suite.files().items() if name.startswith("ref/")}


def test_any_alternative_passes_and_a_fail_shows_the_nearest(suite):
    write_case(suite, "ref/out*.pfm")
    assert suite.case()["status"] == "skipped"
    assert "no golden matches ref/out*.pfm" in suite.case("--strict", expect=1)["summary"]
    suite.picture("ref/out.pfm", 0.2)
    suite.picture("ref/out-alt.pfm", 0.6)
    suite.picture("render.pfm", 0.6)
    assert suite.case()["stored"] == "ref/out-alt.pfm"
    suite.picture("render.pfm", 0.3)
    case = suite.case(expect=1)
    assert case["stored"] == case["result"]["expected"] == "ref/out.pfm"
    assert case["summary"].startswith("nearest of 2 is ref/out.pfm: ")
    assert case["picture"]


@pytest.mark.parametrize(
    ("pattern", "first", "second"),
    [
        ("out*.pfm", "out.pfm", "out-2.pfm"),
        ("*.pfm", "default.pfm", "default-2.pfm"),
        ("out-?.pfm", "out-1.pfm", "out-2.pfm"),
        ("*/{name}.pfm", "default/a.pfm", "default-2/a.pfm"),
        ("out*", "out.png", "out-2.png"),
        ("*[0-9].pfm", "default1.pfm", "default2.pfm"),
    ],
)
def test_update_adds_an_alternative_only_if_none_passes_and_replaces_none(suite, pattern, first, second):
    write_case(suite, f"ref/{pattern}")
    suite.picture("render.pfm", 0.5)
    assert suite.case("--update")["summary"] == f"created ref/{first}"
    before = goldens(suite)
    suite.picture("render.pfm", 0.501)
    assert suite.case("--update")["status"] == "pass"
    assert goldens(suite) == before
    suite.picture("render.pfm", 0.7)
    case = suite.case("--update")
    assert case["summary"].startswith(f"created ref/{second}, beside ref/{first}")
    assert case["picture"]
    assert goldens(suite) == before | {f"ref/{second}": goldens(suite)[f"ref/{second}"]}
    assert suite.case()["stored"] == f"ref/{second}"


def test_a_glob_with_no_free_name_is_an_error(suite):
    write_case(suite, "ref/[ab].pfm")
    suite.picture("ref/a.pfm", 0.1)
    suite.picture("render.pfm")
    assert "no free name" in suite.case("--update", expect=2)["summary"]
    assert list(goldens(suite)) == ["ref/a.pfm"]


def test_only_alternatives_of_the_case_s_warm_up_count(suite):
    suite.picture("render.pfm")
    suite.picture("ref/out.pfm")
    write_case(suite, "ref/out*.pfm", "warmup = 3")
    assert "warm-up mismatch: ref/out.pfm" in suite.case(expect=2)["summary"]
    suite.case("--update")
    assert suite.case()["stored"] == "ref/out-2.pfm"


@pytest.mark.parametrize("name", ["a[1]", "a*", "a?"])
def test_a_real_name_is_no_glob(suite, name):
    suite.picture("render.pfm")
    suite.picture("ref/a1.pfm")
    suite.picture(f"ref/{name}.pfm", 0.1)
    write_case(suite, f"ref/{name}.pfm")
    assert suite.case(expect=1)["stored"] == f"ref/{name}.pfm"
    assert suite.case("--update")["summary"].startswith(f"changed ref/{name}.pfm")


@pytest.mark.parametrize("name", ["a[1]", "a*"])
@pytest.mark.parametrize("star", ["", "*"])
def test_a_scene_s_name_holds_no_wildcard(suite, name, star):
    suite.picture(f"scenes/{name}.pfm")
    suite.picture("ref/a1.pfm")
    write_case(suite, f"ref/{{stem}}{star}.pfm", "scenes = scenes/*", command="cp {scene} {output}")
    assert suite.case()["status"] == "skipped"
    assert suite.case("--update")["summary"] == f"created ref/{name}.pfm"
    assert suite.case()["status"] == "pass"


def test_a_glob_may_not_find_the_output(suite):
    write_case(suite, "out*.pfm", "output = ./out.pfm")
    assert "would be one of the goldens" in suite.run(expect=2).stderr


@pytest.mark.parametrize("keys", [[], ["output = out"]], ids=["new", "fixed"])
def test_a_folder_of_goldens(suite, keys):
    write_case(suite, "ref/", *keys, command="cp -r made/. {output}")
    suite.picture("made/a.pfm")
    suite.picture("made/deep/b.pfm")
    assert suite.case()["status"] == "skipped"
    assert suite.case("--update")["summary"] == "in ref/: created a.pfm, deep/b.pfm"
    assert suite.case()["summary"] == "2 pictures: 2 passed"
    assert suite.case("--update")["summary"] == "ref/ is unchanged"

    suite.picture("made/deep/b.pfm", 0.7)
    case = suite.case(expect=1)
    assert "1 failed, 1 passed; deep/b.pfm: SSIM" in case["summary"]
    assert case["picture"].endswith("b.pfm.diff.png")
    before = goldens(suite)
    suite.picture("made/z.pfm", np.nan)
    assert suite.case("--update", expect=1)["summary"].startswith("z.pfm: not blessed")
    assert goldens(suite) == before
    suite.picture("made/z.pfm")
    assert suite.case("--update")["summary"] == "in ref/: created z.pfm; changed deep/b.pfm"

    (suite.folder / "made/a.pfm").unlink()
    for flags in ([], ["--update"]):
        summary = suite.case(*flags, expect=1)["summary"]
        assert "a.pfm" in summary
        assert ("stale" in summary) == bool(keys)
    assert "ref/a.pfm" in goldens(suite)


def test_beside_one_output_a_folder_stands_for_its_file_of_that_name(suite):
    write_case(suite, "ref/", "output = build/out.pfm")
    suite.picture("render.pfm")
    assert suite.case("--update")["summary"] == "created ref/out.pfm"


def test_masks_allowances_and_layers_are_keys(suite):
    def render(where, value):
        normals = named_channels(changed(ramp("f4"), where, value), "N.", "XYZ")
        write_exr(suite.folder / "render.exr", named_channels(ramp("f4")) | normals)

    write_picture(suite.folder / "masks/a", changed(np.full((40, 50, 1), 255, "u1"), 0, 0))
    keys = ["mask = masks/{name}.png", "allow_pixels = 1", "all-layers = yes"]
    write_case(suite, "ref/a.exr", *keys, command="cp render.exr {output}")
    render(0, np.nan)
    assert suite.case("--update")["status"] == "updated"
    render(0, 5)
    assert suite.case("--update")["summary"] == "ref/a.exr is unchanged"
    render((1, 1), 5)
    assert suite.case()["result"]["forgiven_pixels"] == 1
    render(1, 5)
    assert suite.case(expect=1)["summary"].startswith("layer N: ")
    assert "most in layer N, 50 pixels" in suite.case("--update")["summary"]
    (suite.folder / "masks/a.png").unlink()
    assert "masks/a.png" in suite.case(expect=2)["summary"]


@pytest.mark.parametrize(
    ("other", "status"), [("", 0), ("[b]\ngate = furnace\ncommand = true\nskip = yes", 1)]
)
def test_a_default_region_beside_other_gates_is_theirs_as_in_the_release(suite, other, status):
    write_case(suite, "ref/a.pfm", "[defaults]", "region = 0,1,4,4", other)
    suite.picture("ref/a.pfm")
    suite.picture("render.pfm", changed(np.full((16, 24, 3), 0.5), 0, 1))
    suite.run(expect=status)
