"""TIFF: integers are read as a PNG's are, and floats as an EXR's."""

import itertools

import numpy as np
import pytest
from support import tiff_files as tiff
from support.picture_files import DUMP, decode, named_channels, refusal, write_exr, write_png
from support.pictures import noisy_frames, write_pfm
from support.product import ctl, ctl_json, run
from support.tiff_files import write_tiff

SHAPE = (21, 37)


def random_samples(dtype, channels=3, most=None):
    rng = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 50, (*SHAPE, channels)).astype(dtype)
    return rng.integers(0, most or np.iinfo(dtype).max, (*SHAPE, channels), dtype, endpoint=True)


def as_raster(samples):
    """Grey is equal R, G and B, and every float has 32 bits."""
    samples = samples[..., {1: [0, 0, 0], 2: [0, 0, 0, 1]}.get(samples.shape[2], slice(4))]
    return samples.astype("f4") if samples.dtype.kind == "f" else samples


def assert_reads_as(path, expected, mode="raster"):
    pixels, facts = decode(path, mode)
    assert pixels.dtype == expected.dtype and np.array_equal(pixels, expected), path
    return facts


@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4", "f8"])
def test_every_layout_gives_the_stored_values(tmp_path, dtype):
    layouts = itertools.product("<>", (0, 16), (False, True))
    for channels, (order, tile, planes) in zip([1, 2, 3, 4, 4, 3, 2, 3], layouts, strict=True):
        samples = random_samples(dtype, channels)
        path = write_tiff(tmp_path / "a.tif", samples, order=order, tile=tile, planes=planes)
        assert assert_reads_as(path, as_raster(samples))["half"] == (dtype == "f2")


def test_every_half_float_is_read_exactly(tmp_path):
    halves = np.arange(1 << 16, dtype="u2").view("f2").reshape(256, 256, 1)
    pixels, _ = decode(write_tiff(tmp_path / "a.tif", halves), "raster")
    assert np.array_equal(pixels, as_raster(halves), equal_nan=True)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4"])
def test_compressions_predictors_and_bigtiff(tmp_path, dtype):
    samples = random_samples(dtype, 4)
    plain = write_tiff(tmp_path / "plain.tif", samples, {tiff.EXTRA_SAMPLES: tiff.UNASSOCIATED})
    predictor = 3 if dtype[0] == "f" else 2
    for options in (
        "-c packbits -B",
        "-c lzw -8 -B",
        f"-c lzw:{predictor} -t -w 16 -l 32",
        "-c zip:2 -B -r 1",
        f"-c zip:{predictor} -8",
        f"-c zstd:{predictor}",
        "-c lzma",
    ):
        run("tiffcp", *options.split(), plain, tmp_path / "packed.tif")
        assert assert_reads_as(tmp_path / "packed.tif", as_raster(samples))["lossy"] is None


def test_jpeg_is_read_as_lossy_and_its_damage_is_not_painted_over(tmp_path):
    ramp = (np.indices(SHAPE).sum(0)[..., None] * [1, 2, 4]).astype("u1")
    packed = tmp_path / "jpeg.tif"
    run("tiffcp", "-c", "jpeg:95", "-r", "32", write_tiff(tmp_path / "plain.tif", ramp), packed)
    pixels, facts = decode(packed, "raster")
    assert facts["lossy"] == "JPEG" and np.abs(pixels.astype(int) - ramp).max() < 8
    data = bytearray(packed.read_bytes())
    data[100:102] = b"\xff\xd9"  # the marker that ends a picture
    packed.write_bytes(data)
    assert "damaged" in refusal(packed, "raster")


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 10, 12, 16])
def test_integers_of_any_width_and_either_polarity_span_black_to_white(tmp_path, bits):
    most, dtype = 2**bits - 1, "u1" if bits <= 8 else "u2"
    white = np.iinfo(dtype).max
    samples = random_samples(dtype, 2, most)
    levels = np.round(samples / most * white).astype(dtype)
    packing = {"bits": bits if bits < 16 else 0}
    assert_reads_as(write_tiff(tmp_path / "a.tif", samples, **packing), as_raster(levels))
    levels[..., 0] = white - levels[..., 0]
    inverted = write_tiff(tmp_path / "a.tif", samples, {tiff.PHOTOMETRIC: tiff.WHITE_IS_ZERO}, **packing)
    assert_reads_as(inverted, as_raster(levels))


@pytest.mark.parametrize("dtype, widening", [("u1", 257), ("u1", 256), ("u1", 1), ("u2", 1)])
def test_a_palette_gives_its_colours(tmp_path, dtype, widening):
    colours = random_samples(dtype)[0, :16]
    indices = random_samples("u1", 1, 15)
    tags = {tiff.PHOTOMETRIC: tiff.INDEXED, tiff.PALETTE: colours.T.astype(int) * widening}
    assert_reads_as(write_tiff(tmp_path / "a.tif", indices, tags, bits=4), colours[indices[..., 0]])


def test_each_orientation_is_stood_upright(tmp_path):
    picture = random_samples("u1")
    sideways = picture.transpose(1, 0, 2)  # its first row is the picture's left side, from the top down
    stored = [picture, picture[:, ::-1], picture[::-1, ::-1], picture[::-1]]
    stored += [sideways, sideways[::-1], sideways[::-1, ::-1], sideways[:, ::-1]]
    for orientation, samples in enumerate(stored, 1):
        tags = {tiff.ORIENTATION: orientation}
        assert_reads_as(write_tiff(tmp_path / "a.tif", samples, tags, tile=16 * (orientation % 2)), picture)


@pytest.mark.parametrize("kind", [tiff.UNSPECIFIED, tiff.ASSOCIATED, tiff.UNASSOCIATED])
def test_a_change_of_alpha_alone_fails(tmp_path, kind):
    samples = random_samples("u1", 4)
    golden = write_tiff(tmp_path / "a.tif", samples, {tiff.EXTRA_SAMPLES: kind})
    ctl("golden", "--tier", "exact", golden, write_png(tmp_path / "a.png", samples))
    samples[3, 4, 3] ^= 0x80
    ctl("golden", golden, write_tiff(tmp_path / "b.tif", samples, {tiff.EXTRA_SAMPLES: kind}), expect=1)


def test_three_bands_of_grey_are_rgb_and_what_is_not_judged_is_named(tmp_path):
    samples = random_samples("f4", 6)
    extras = [tiff.UNSPECIFIED] * 4 + [tiff.ASSOCIATED]
    bands = write_tiff(tmp_path / "a.tif", samples, {tiff.PHOTOMETRIC: tiff.GREY, tiff.EXTRA_SAMPLES: extras})
    assert_reads_as(bands, samples[..., [0, 1, 2, 5]])
    assert np.array_equal(decode(bands, layer="channel4")[0][..., 0], samples[..., 4])
    run("tiffcp", bands, bands, tmp_path / "pages.tif")
    left_out = ctl_json("golden", tmp_path / "pages.tif", tmp_path / "pages.tif")["notes"][0]["left_out"]
    assert left_out == ["channel3", "channel4", "further pages"]


def test_float_tiffs_are_batches_references_and_masks_as_exrs_are(tmp_path):
    def write_twins(name, pixels):
        for kind in ("tif", "exr"):
            (tmp_path / kind / name).parent.mkdir(parents=True, exist_ok=True)
        write_tiff(tmp_path / "tif" / f"{name}.tif", pixels.astype("f4"), deflate=True)
        write_exr(tmp_path / "exr" / f"{name}.exr", named_channels(pixels))

    for seed, side in enumerate("ab"):
        for number, frame in enumerate(noisy_frames(seed, 8, shape=(32, 48, 4))):
            write_twins(f"{side}/{number}", frame)
    write_twins("truth", np.ones((32, 48, 3)))
    write_twins("mask", np.dstack([np.indices((32, 48))[1] < 32] * 3))
    for command in (
        "compare a/ b/",
        "compare a/ b/ --all-layers",
        "compare a/ b/ --layer A --mask mask.{}",
        "compare ./truth.{} b/ --ref-exact",
        "furnace b/ --expected truth.{}",
    ):
        from_tiff, from_exr = (
            ctl_json(*command.format(kind).split(), cwd=tmp_path / kind, expect=None) | {"notes": None}
            for kind in ("tif", "exr")
        )
        assert "verdict" in from_exr and str(from_tiff).replace(".tif", ".exr") == str(from_exr)


def test_a_folder_stands_for_its_float_tiffs_only_if_it_has_no_other_batches(tmp_path):
    def listed():
        return run(DUMP, "list", tmp_path, "/dev/null").stdout.replace(f"{tmp_path}/", "").split()

    preview = write_tiff(tmp_path / "preview.tif", random_samples("u2"))
    assert "integer TIFF files are display-encoded" in refusal(tmp_path, "list")
    assert "integer TIFF file, which is display-encoded" in refusal(preview)
    for name in ("f10.TIFF", "f2.tif", "._f2.tif"):
        write_tiff(tmp_path / name, random_samples("f4"))
    (tmp_path / "f11.tif").write_bytes(b"II*\0")
    assert listed() == ["f2.tif", "f10.TIFF", "f11.tif"]
    write_pfm(tmp_path / "f2.pfm", random_samples("f4"))
    assert listed() == ["f2.pfm"]


@pytest.mark.parametrize(
    "dtype, tags, cause",
    [
        ("i2", {}, "16-bit signed integers"),
        ("u4", {}, "32-bit integers"),
        ("f4", {tiff.BITS: [24] * 3}, "24-bit floats"),
        ("u1", {tiff.PHOTOMETRIC: 5}, "CMYK"),
        ("u1", {tiff.PHOTOMETRIC: 8}, "CIELAB"),
        ("f4", {tiff.PHOTOMETRIC: tiff.WHITE_IS_ZERO}, "0 for white"),
        ("u1", {tiff.COMPRESSION: 50001}, "WEBP"),
        ("u1", {tiff.COMPRESSION: 12345}, "unknown one (12345)"),
        ("u1", {tiff.COMPRESSION: 5}, "damaged"),
        ("u1", {tiff.WIDTH: 4_000_000}, "limit"),
        ("f4", {tiff.FRAME_WIDTH: 60000, tiff.FRAME_HEIGHT: 60000}, "limit"),
        ("f4", {tiff.TILE_WIDTH: 1 << 20}, "limit"),
        ("f4", {tiff.TILE_WIDTH: 16000, tiff.TILE_HEIGHT: 16000}, "cannot hold"),
        ("f4", {tiff.WIDTH: 16000, tiff.HEIGHT: 16000}, "damaged"),
        ("u1", {tiff.SAMPLES: 1000, tiff.BITS: 8, tiff.SAMPLE_FORMAT: 1}, "1000 channels"),
        ("u1", {tiff.SAMPLES: 2}, "RGB, with 2 colours"),
        ("u1", {tiff.TILE_OFFSETS: [1 << 30] * 6}, "truncated"),
    ],
)
def test_what_is_not_read_gets_one_message_with_its_cause(tmp_path, dtype, tags, cause):
    path = write_tiff(tmp_path / "a.tif", random_samples(dtype), tags, tile=16, deflate=True)
    message = refusal(path, "raster")
    assert cause in message and message.count("\n") == 1


def test_a_tiff_that_is_cut_or_has_a_wrong_bit_is_refused(tmp_path):
    """The palette comes last, and without it libtiff would take the indices as grey."""
    tags = {tiff.PHOTOMETRIC: tiff.INDEXED, tiff.PALETTE: np.arange(3 * 256)}
    whole = tiff.tiff_bytes(random_samples("u1", 1), tags, deflate=True)
    for length in np.linspace(4, len(whole) - 1, 12, dtype=int):
        (tmp_path / "cut").write_bytes(whole[:length])
        assert "truncated" in refusal(tmp_path / "cut", "raster")
    (tmp_path / "wrong").write_bytes(whole[:50] + bytes([whole[50] ^ 1]) + whole[51:])
    assert "damaged" in refusal(tmp_path / "wrong", "raster")
