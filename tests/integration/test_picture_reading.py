"""EXR, PFM, folders and masks, on files made here."""

import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.picture_files import (
    DUMP,
    REC_2020,
    decode,
    exr_box,
    named_channels,
    random_pixels,
    refusal,
    write_exr,
    write_png,
)
from support.pictures import write_pfm
from support.product import run

PIXELS, OTHER = random_pixels(1), random_pixels(2)
GREY = np.repeat(PIXELS[..., :1], 3, axis=2)


@pytest.fixture
def exr(tmp_path):
    return lambda *arguments, **options: write_exr(tmp_path / "picture.exr", *arguments, **options)


@pytest.mark.parametrize("prefix", ["", ".", "ViewLayer.Combined.", "a.layer.001.", "vue arrière."])
@pytest.mark.parametrize("names", ["RGB", "rgb", ["red", "green", "blue"]])
def test_colour_channels_are_found_among_alpha_and_passes(exr, prefix, names):
    passes = {prefix + "A": OTHER[..., 0], "Depth.Z": OTHER[..., 1], **named_channels(OTHER, "N.", "XYZ")}
    assert_array_equal(decode(exr({**named_channels(PIXELS, prefix, names), **passes}))[0], PIXELS)


@pytest.mark.parametrize(
    "picture, other", [("", "variance."), ("", "V.Combined."), ("V.Combined.", "V.DiffCol.")]
)
def test_the_finished_picture_is_preferred_to_other_colour_layers(exr, picture, other):
    path = exr({**named_channels(PIXELS, picture), **named_channels(OTHER, other)})
    assert_array_equal(decode(path)[0], PIXELS)
    assert_array_equal(decode(path, layer=other[:-1])[0], OTHER)


def test_several_candidates_are_listed_and_layer_chooses(exr):
    path = exr(
        {
            **named_channels(PIXELS, "One.Combined."),
            **named_channels(OTHER, "One.001.Combined."),
            **named_channels(OTHER * 2, "One.Emit."),
            "One.Depth.Z": PIXELS[..., 0],
        }
    )
    assert "--layer: 'One.001.Combined', 'One.Combined'\n" in refusal(path)
    for layer, pixels in {
        "One.Combined": PIXELS,
        "One": PIXELS,
        "One.001": OTHER,
        "Emit": OTHER * 2,
        "One.Depth": GREY,
        "One.Combined.R": GREY,
    }.items():
        assert_array_equal(decode(path, layer=layer)[0], pixels)
    message = refusal(path, layer="On")
    assert "no layer 'On'" in message and "'One.Emit'" in message


def test_a_plain_file_answers_only_to_the_name_of_a_finished_picture(exr):
    assert_array_equal(decode(exr(PIXELS), layer="ViewLayer.Combined")[0], PIXELS)
    assert "no layer 'albedo'; it has only plain channels" in refusal(exr(PIXELS), layer="albedo")


@pytest.mark.parametrize("names", [["Y"], ["G"], ["A"], ["depth.Z"], ["Y", "A"], ["Y", "Z"]])
def test_a_single_channel_is_grey(exr, names):
    assert_array_equal(decode(exr(dict(zip(names, [PIXELS[..., 0], OTHER[..., 0]], strict=False))))[0], GREY)


def test_coordinates_are_not_taken_for_luminance(exr):
    assert "'N.X', 'N.Y', 'N.Z'" in refusal(exr(named_channels(PIXELS, "N.", "XYZ")))


@pytest.mark.parametrize("prefix", ["", "beauty."])
def test_xyz_is_the_picture_before_any_pass_but_not_before_finished_rgb(exr, prefix):
    xyz = named_channels(PIXELS, prefix, "XYZ")
    path = exr({**xyz, "A": OTHER[..., 0], **named_channels(OTHER, "albedo.")})
    pixels, facts = decode(path)
    assert_array_equal(pixels, PIXELS)
    assert facts["chromaticities"][:6] == [1, 0, 0, 1, 0, 0]
    assert_array_equal(decode(path, layer="albedo")[0], OTHER)
    for finished in ("", "V.Combined."):
        assert_array_equal(decode(exr({**xyz, **named_channels(OTHER, finished)}))[0], OTHER)


@pytest.mark.parametrize("origin", [(3, 2), (-5, -4), (20, 295), (-40, 0), (0, 700)])
def test_the_display_window_is_black_where_there_is_no_data(exr, origin):
    data = random_pixels(shape=(300, 17, 3))
    world = np.zeros((1100, 140, 3), np.float32)
    world[50 + origin[1] :][:300, 50 + origin[0] :][:, :17] = data
    path = exr(data, {"displayWindow": exr_box(-2, 1, 30, 400)}, origin)
    assert_array_equal(decode(path)[0], world[51:451, 48:78])


def test_rows_may_be_stored_from_the_bottom_up(exr):
    pixels = random_pixels(shape=(600, 5, 3))
    assert_array_equal(decode(exr(pixels, decreasing=True))[0], pixels)


@pytest.mark.parametrize(
    "attributes, samples",
    [
        ({}, 0),
        ({"samplesPerPixel": 64}, 64),
        ({"samplesPerPixel": -1}, 0),
        ({"cycles.ViewLayer.samples": "128"}, 128),
        ({"cycles.ViewLayer.samples": "many"}, 0),
        ({"cycles.One.samples": "4", "cycles.Two.samples": "4"}, 4),
        ({"cycles.One.samples": "4", "cycles.Two.samples": "16"}, 0),
    ],
)
def test_sample_counts(exr, attributes, samples):
    assert decode(exr(PIXELS, attributes))[1]["samples"] == samples


def test_the_sample_count_is_that_of_the_chosen_view_layer(exr):
    path = exr(
        {**named_channels(PIXELS, "A.Combined."), **named_channels(OTHER, "A.001.Combined.")},
        {"cycles.A.samples": "4", "cycles.A.001.samples": "16"},
    )
    layers = ("A", "A.001", "A.Combined.R", "A.001.Combined.R")
    assert [decode(path, layer=layer)[1]["samples"] for layer in layers] == [4, 16, 4, 16]


def test_chromaticities_default_to_rec_709_and_a_pfm_has_none(exr, tmp_path):
    assert decode(exr(PIXELS, {"chromaticities": REC_2020}))[1]["chromaticities"] == pytest.approx(REC_2020)
    assert decode(exr(PIXELS))[1]["chromaticities"] == pytest.approx(
        [0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329]
    )
    assert decode(write_pfm(tmp_path / "a.pfm", PIXELS))[1]["chromaticities"] == []


D65, ACES_WHITE = (0.3127, 0.329), (0.32168, 0.33767)
AP0 = (0.7347, 0.2653, 0, 1, 0.0001, -0.077, *ACES_WHITE)


@pytest.mark.parametrize(
    "attributes, chromaticities",
    [
        ({"colorInteropID": "lin_ap0_scene"}, AP0),
        ({"colorInteropID": "lin_ap1_scene"}, (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, *ACES_WHITE)),
        ({"colorInteropID": "lin_p3d65_display"}, (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, *D65)),
        ({"colorInteropID": "lin_adobergb_scene"}, (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *D65)),
        ({"colorInteropID": "ocio:lin_ciexyzd65_display"}, (1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3)),
        ({"colorInteropID": "lin_rec2020_scene", "chromaticities": AP0}, REC_2020),
        ({"colorInteropID": "unknown", "chromaticities": REC_2020}, REC_2020),
        ({"colorInteropID": "studio:wide", "chromaticities": REC_2020}, REC_2020),
        ({"colorInteropID": "studio:wide"}, ()),
        ({"colorInteropID": "data", "chromaticities": REC_2020}, ()),
        ({"colorInteropID": "lin_rec709_scene", "acesImageContainerFlag": 1}, AP0),
    ],
)
def test_a_colour_id_gives_the_chromaticities(exr, attributes, chromaticities):
    assert decode(exr(PIXELS, attributes))[1]["chromaticities"] == pytest.approx(chromaticities)


ENCODED_IDS = """
    srgb_rec709_scene g24_rec709_scene g22_rec709_scene g18_rec709_scene srgb_ap1_scene g22_ap1_scene
    srgb_p3d65_scene g22_adobergb_scene srgb_rec709_display g24_rec709_display srgb_p3d65_display
    srgbe_p3d65_display pq_p3d65_display pq_rec2020_display hlg_rec2020_display g22_rec709_display
    g22_adobergb_display g26_p3d65_display g26_xyzd65_display pq_xyzd65_display ocio:acescct_ap1_scene
"""


def test_an_encoded_exr_is_no_batch(exr):
    for name in ENCODED_IDS.split():
        assert f"{name}, which is display-encoded" in refusal(exr(PIXELS, {"colorInteropID": name}))


@pytest.mark.parametrize("kind", ["<f2", "<f4"])
def test_half_floats_are_noticed(exr, kind):
    assert decode(exr(PIXELS, kind=kind))[1]["half"] == (kind == "<f2")


@pytest.mark.parametrize("method, name", [(10, "HTJ2K"), (11, "HTJ2K"), (200, "compression method 200")])
def test_a_newer_compression_is_read_or_named(exr, method, name):
    """One row, stored as it is, is sound under any method."""
    path = exr(PIXELS[:1], {"compression": ("compression", bytes([method]))})
    if run(DUMP, "batch", path, os.devnull, expect=None).returncode:
        assert name in refusal(path) and "damaged" not in refusal(path)
    else:
        assert_array_equal(decode(path)[0], PIXELS[:1])


@pytest.mark.parametrize("version", [b"\3\0", b"\2\x40"])
def test_a_newer_version_of_the_format_is_not_called_damaged(exr, version):
    path = exr(PIXELS)
    path.write_bytes(path.read_bytes()[:4] + version + path.read_bytes()[6:])
    assert "newer OpenEXR" in refusal(path) and "damaged" not in refusal(path)


@pytest.mark.parametrize("decreasing", [False, True])
def test_a_picture_that_threads_share_is_read_whole(exr, decreasing):
    pixels = random_pixels(shape=(601, 230, 3))
    path = exr(pixels, {"displayWindow": exr_box(0, 0, 230, 590)}, (0, -7), decreasing)
    assert_array_equal(decode(path)[0], pixels[7:597])


@pytest.mark.parametrize("scale", [-1, 1, -0.5, 4])
@pytest.mark.parametrize("kind, channels", [("PF", 3), ("Pf", 1)])
def test_pfm_kinds_byte_orders_and_scales(tmp_path, kind, channels, scale):
    stored = PIXELS[::-1, :, :channels].astype("<f4" if scale < 0 else ">f4")
    (tmp_path / "a.pfm").write_bytes(f"{kind}\n17 13\n{scale:f}\n".encode() + stored.tobytes())
    assert_array_equal(decode(tmp_path / "a.pfm")[0], (PIXELS if channels == 3 else GREY) * abs(scale))


@pytest.mark.parametrize("first_byte", b"\n\r #")
@pytest.mark.parametrize("header", ["PF\n1 1\n-1\n", "PF\r\n1 1\r\n-1.0\r\n", "PF\n# by me\n1\n1\n-1e0 \n"])
def test_pfm_pixels_may_begin_with_bytes_that_look_like_text(tmp_path, header, first_byte):
    stored = bytes([first_byte, 0, 0x80, 0x3F]) * 3
    (tmp_path / "a.pfm").write_bytes(header.encode() + stored)
    assert decode(tmp_path / "a.pfm")[0].tobytes() == stored


@pytest.mark.parametrize(
    "contents, cause",
    [
        (b"", "empty"),
        (b"PF\n2 2\n-1\n" + bytes(47), "truncated"),
        (b"PF\n2 2\n-1\n" + bytes(49), "too long"),
        (b"PF\n16000 16000\n-1\n" + bytes(48), "truncated"),
        (b"PF\n4294967298 2\n-1\n" + bytes(48), "limit"),
        (b"PF\n0 2\n-1\n", "no pixels"),
        (b"PF\n-2 2\n-1\n" + bytes(48), "header"),
        (b"PF\n2 2\n0\n" + bytes(48), "scale"),
        (b"PF\n2 2\nnan\n" + bytes(48), "scale"),
        (b"\x89PNG\r\n\x1a\n", "PNG file, which is display-encoded"),
        (b"\xff\xd8\xff\xe0", "JPEG file, which is display-encoded"),
        (b"II*\0", "TIFF is truncated"),
        (b"MM\0*", "TIFF is truncated"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"hello", "unknown format"),
    ],
)
def test_other_files_are_refused_by_their_contents(tmp_path, contents, cause):
    (tmp_path / "a.exr").write_bytes(contents)
    assert cause in refusal(tmp_path / "a.exr")


@pytest.mark.parametrize(
    "write", [write_exr, write_pfm, lambda path, pixels: write_png(path, pixels.astype("u1"))]
)
def test_a_file_cut_anywhere_is_refused(tmp_path, write):
    whole = write(tmp_path / "whole", PIXELS).read_bytes()
    # The last four bytes of a PNG are the checksum of an empty end marker.
    longest = len(whole) - (5 if whole.startswith(b"\x89PNG") else 1)
    for length in [4, 9, *np.linspace(20, longest, 12, dtype=int)]:
        (tmp_path / "cut").write_bytes(whole[:length])
        assert "truncated" in refusal(tmp_path / "cut", "raster")


def test_a_png_with_one_wrong_bit_is_refused(tmp_path):
    whole = write_png(tmp_path / "a.png", (PIXELS * 20).astype("u1")).read_bytes()
    for place in range(len(whole) - 60, len(whole) - 12, 3):
        damaged = bytearray(whole)
        damaged[place] ^= 1
        (tmp_path / "a.png").write_bytes(damaged)
        assert "damaged" in refusal(tmp_path / "a.png", "raster")


@pytest.mark.parametrize("side", [16000, 60000, 1 << 29])
def test_a_header_that_claims_a_huge_size_is_refused(exr, tmp_path, side):
    box = exr_box(0, 0, side, side)
    cause = "truncated" if side == 16000 else f"{side}x{side} is past the limit"
    assert cause in refusal(exr(PIXELS, {"dataWindow": box, "displayWindow": box}))
    message = refusal(write_png(tmp_path / "a.png", PIXELS.astype("u1"), (side, side)), "raster")
    assert f"{side}x{side}" in message


def test_a_huge_display_window_is_refused(exr):
    assert "60000x60000 is past the limit" in refusal(
        exr(PIXELS, {"displayWindow": exr_box(0, 0, 60000, 60000)})
    )


def test_what_is_not_a_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.exr")
    assert "pipe" in refusal(tmp_path / "pipe.exr")
    assert "folder" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "missing.exr")


def test_a_folder_gives_its_pictures_in_natural_order(tmp_path):
    pictures = [
        "9.pfm",
        "10.PFM",
        "a b.exr",
        "frame1.exr",
        "frame2.EXR",
        "frame03.exr",
        "frame10.exr",
        "frame100000000000000000000.exr",
        "été.exr",
    ]
    for name in [*pictures, "notes.txt", "preview.png", "._frame1.exr", "frame3.exr.tmp"]:
        (tmp_path / name).touch()
    (tmp_path / "old.exr").mkdir()
    for folder in (tmp_path, f"{tmp_path}/"):
        assert run(DUMP, "list", folder, os.devnull).stdout.splitlines() == [
            f"{tmp_path}/{name}" for name in pictures
        ]


def test_a_folder_with_no_pictures_says_why(tmp_path):
    assert "no EXR, PFM or float TIFF" in refusal(tmp_path, "list")
    (tmp_path / "0001.png").touch()
    assert "display-encoded" in refusal(tmp_path, "list")


def test_a_mask_is_what_is_white_and_opaque(exr, tmp_path):
    rgba = np.array([[[1, 1, 1, 1], [0, 0, 0, 1]], [[1, 1, 1, 0], [0.8, 0.8, 0.8, 1]]])
    for path in (
        exr(rgba),
        write_pfm(tmp_path / "a.pfm", rgba[..., :3] * rgba[..., 3:]),
        write_png(tmp_path / "8.png", (rgba * 255).astype("u1")),
        write_png(tmp_path / "16.png", (rgba[..., 2:] * 65535).astype("u2")),
    ):
        assert decode(path, "mask")[0][..., 0].tolist() == [[1, 0], [0, 1]]
