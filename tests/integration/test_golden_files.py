"""parityctl golden: alternatives, folders and layers."""

import numpy as np
import pytest
from support.goldens import changed, golden, passes, ramp, refusal, write_picture
from support.picture_files import named_channels, write_exr
from support.product import ctl
from support.tiff_files import write_tiff

WILD = changed(ramp(), (5, 5), 255)


@pytest.fixture(autouse=True)
def put(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda stem, pixels: write_picture(tmp_path / stem, pixels).relative_to(tmp_path)


def test_any_alternative_passes_and_a_fail_shows_the_nearest(put, tmp_path):
    put("ref/out", ramp() // 2)
    put("ref/out-big", ramp(shape=(41, 50)))
    put("ref/out-gpu", ramp())
    put("ref/out-mac", ramp() + 9)
    assert golden("ref/out*.png", put("new", ramp() + 9))["expected"] == "ref/out-mac.png"
    result = golden("ref/out*.png", put("new", WILD), "--diff", "diff.png")
    assert (result["verdict"], result["expected"], result["changed_pixels"]) == ("fail", "ref/out-gpu.png", 1)
    assert [item["verdict"] for item in result["alternatives"]] == ["fail"] * 4
    golden("ref/out-gpu.png", "new.png", "--diff", "plain.png")
    assert (tmp_path / "diff.png").read_bytes()[:24] == (tmp_path / "plain.png").read_bytes()[:24]
    assert passes("ref/out*.png", "new.png", "--allow-pixels", 1)
    assert passes("ref/out*.png", "new.png", "--max-flip", 0.02)
    assert "would overwrite" in refusal("ref/out*.png", "new.png", "--diff", "ref/out.png")


def test_a_match_wins_over_a_nearer_golden_that_fails(put):
    put("ref/a", WILD)
    put("ref/b", ramp() + 1)
    assert golden("ref/?.png", put("new", ramp()), "--max-abs-error", 0.004)["expected"] == "ref/b.png"


def test_a_glob_never_finds_the_picture_itself_and_a_real_name_is_no_glob(put):
    assert "no golden matches out*.png" in refusal("out*.png", put("out-new", ramp()))
    put("a1", ramp())
    assert passes("a[12].png", "out-new.png")
    assert not passes(put("a[12]", WILD), "out-new.png")


def test_a_damaged_alternative_is_an_error_unless_another_matches(put, tmp_path):
    put("ref/a", ramp())
    (tmp_path / "ref/b.png").write_text("")
    (tmp_path / "ref/a.txt").write_text("no picture, so no alternative")
    (warning,) = golden("ref/*", put("new", ramp()))["warnings"]
    assert "ref/b.png" in warning
    assert "ref/b.png" in refusal("ref/*", put("new", WILD))


def test_beside_a_file_a_folder_stands_for_its_file_of_that_name(put):
    same, other = put("d/a", ramp()), put("e/a", WILD)
    assert passes(put("a", ramp()), "d/")
    assert golden(same, "e")["actual"] == "e/a.png"
    assert golden("d", other, "--diff", "e")["diff"] == "e/a.png.diff.png"
    assert "d/b.png" in refusal(put("b", ramp()), "d")
    assert "nowhere/" in refusal("d", "nowhere/")


def test_two_folders_account_for_every_picture(put, tmp_path):
    for side in "ab":
        put(f"{side}/same", ramp())
        put(f"{side}/deep/er/same", ramp("f4"))
        put(f"{side}/.hidden/{side}", ramp())
    assert golden("a", "b/")["counts"]["pass"] == 2
    for name, pictures in {
        "missing": {"a": ramp()},
        "extra": {"b": ramp()},
        "fail": {"a": ramp(), "b": WILD},
        "mismatch": {"a": ramp(), "b": ramp()[1:]},
    }.items():
        paths = [put(f"{side}/deep/{name}", pixels) for side, pixels in pictures.items()]
        result = golden("a/", "b", "--diff", "diffs")
        (file,) = (file for file in result["files"] if file["verdict"] != "pass")
        assert (result["verdict"], file["name"], file["status"]) == ("fail", f"deep/{name}.png", name)
        assert file["diff"] == (f"diffs/deep/{name}.png.diff.png" if len(paths) == 2 else None)
        assert not file["diff"] or (tmp_path / file["diff"]).read_bytes().startswith(b"\x89PNG")
        assert passes("a", "b", "--allow-pixels", 1) == (name == "fail")
        assert passes("a", "b", "--max-flip", 0.05) == (name == "fail")
        for path in paths:
            path.unlink()

    (tmp_path / "a/photo.jpg").write_text("")
    assert "and not a/photo.jpg" in ctl("golden", "a", "b").stdout
    (tmp_path / "b/same.png").write_text("")
    assert [file["status"] for file in golden("a", "b")["files"]] == ["pass", "error"]


def test_folders_that_cannot_be_meant_are_errors(put, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    assert "neither a nor b has" in refusal("a", "b")
    put("a/x", ramp())
    assert "give --diff a folder" in refusal("a", "b", "--diff", "diff.png")
    assert "among those of b" in refusal("a", "b", "--diff", "b/diffs")
    assert "for one picture" in refusal("a/*.png", "b")


def passes_of(prefix="View."):
    """Blender's kinds of layer: colour with alpha, depth, three and four signed channels, and ids."""
    return {
        **named_channels(ramp("f4", 4), f"{prefix}Combined."),
        **named_channels(ramp("f4", 1) * 20, f"{prefix}Depth.", "Z"),
        **named_channels(ramp("f4") - 0.5, f"{prefix}Normal.", "XYZ"),
        **named_channels(ramp("f4", 4), f"{prefix}Vector.", "XYZW"),
        **named_channels(ramp("f4", 1), f"{prefix}IndexOB.", "X"),
        **named_channels(ramp("f4", 4), f"{prefix}CryptoObject00.", "rgba"),
    }


PLAIN = named_channels(ramp("f4", 4)) | {"Z": ramp("f4")[..., 0], "id": ramp("f4")[..., 1]}
IDS = named_channels(ramp("f4", 4), "CryptoObject00.", "rgba")


@pytest.mark.parametrize(
    "channels", [passes_of(), PLAIN, PLAIN | passes_of(""), IDS], ids=["view", "plain", "both", "ids"]
)
def test_all_layers_sees_a_change_in_any_channel(tmp_path, channels):
    expected = write_exr(tmp_path / "a.exr", channels)
    assert not golden(expected, expected, "--all-layers")["notes"]
    for name, plane in channels.items():
        actual = write_exr(tmp_path / "b.exr", channels | {name: changed(plane, (6, 7), 30)})
        result = golden(expected, actual, "--all-layers")
        (failed,) = (layer for layer in result["layers"] if layer["verdict"] == "fail")
        assert (result["verdict"], result["layer"]) == ("fail", failed["name"]), name
        assert failed["name"] == "RGB" if name in "RGBA" else failed["name"] in name
        assert result["worst"] == failed["worst"] == {"x": 7, "y": 6}
        assert ("max_alpha_diff" in result["broken"]) == (name[-1] in "Aa")


def test_named_layers_are_all_judged_and_the_worst_is_shown(tmp_path):
    channels = passes_of()
    edits = {
        "View.Normal.Y": channels["View.Normal.Y"] + 0.3,
        "View.Combined.R": channels["View.Combined.R"] + 0.02,
    }
    paths = write_exr(tmp_path / "a.exr", channels), write_exr(tmp_path / "b.exr", channels | edits)
    assert passes(*paths, "--layer", "Depth", "--layer", "IndexOB")
    named = ["--layer", "Combined", "--layer", "Normal", "--layer", "Depth"]
    for gate in ([], ["--max-flip", 0.01]):
        result = golden(*paths, *named, *gate, "--diff", "diff.png")
        assert [layer["verdict"] for layer in result["layers"]] == ["fail", "fail", "pass"]
        assert result["summary"].startswith("layer Normal: ")
        assert result["summary"].endswith("; Combined fails too")
        assert result["diff"] == "diff.png"
    assert "no layer 'Nope'" in refusal(*paths, *named, "--layer", "Nope")
    assert "no layers" in refusal(*[write_picture(tmp_path / "c", ramp())] * 2, *named)


def test_a_layer_that_only_one_file_has_fails(tmp_path):
    fewer = {name: plane for name, plane in passes_of().items() if "Normal" not in name}
    paths = write_exr(tmp_path / "a.exr", passes_of()), write_exr(tmp_path / "b.exr", fewer)
    for order in (paths, paths[::-1]):
        assert golden(*order, "--all-layers")["summary"] == f"layer Normal: {paths[1]} lacks it"
        assert "b.exr lacks it" in ctl("golden", *order, "--all-layers", expect=1).stdout


def test_only_a_depth_may_be_infinite_and_only_where_both_are(tmp_path):
    def endless(stem, name, rows):
        return write_exr(
            tmp_path / f"{stem}.exr", passes_of() | {name: changed(passes_of()[name], np.s_[:rows], np.inf)}
        )

    assert passes(endless("a", "View.Depth.Z", 3), endless("b", "View.Depth.Z", 3), "--all-layers")
    assert not passes(endless("a", "View.Depth.Z", 3), endless("b", "View.Depth.Z", 4), "--all-layers")
    for name in ("View.Normal.Z", "View.Vector.Z"):
        assert not passes(*[endless("a", name, 3)] * 2, "--all-layers")


def test_all_layers_of_other_formats(put, tmp_path):
    assert passes(put("a", ramp()), write_tiff(tmp_path / "a.tif", ramp()), "--all-layers")
    assert not passes("a.png", put("b", WILD), "--all-layers")
    bands = np.dstack([ramp("f4", 4), ramp("f4", 2)])
    paths = (
        write_tiff(tmp_path / "a.tif", bands),
        write_tiff(tmp_path / "b.tif", changed(bands, (0, 0, 5), 9)),
    )
    assert passes(*paths)
    assert golden(*paths, "--all-layers")["summary"].startswith("layer channel5: ")
