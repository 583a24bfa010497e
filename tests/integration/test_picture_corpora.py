"""The readers against OpenImageIO and PngSuite, on other people's files."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.picture_files import decode, random_pixels, refusal
from support.product import ctl, ctl_json

# For each file with several candidates: what --layer takes, and that layer's part and channel prefix.
AMBIGUOUS = {
    "multilayer_composite.exr": {
        name: (0, name + ".") for name in ("Composite.Combined", "ViewLayer.Combined")
    },
    "multilayer_two_layers.exr": {
        name: (0, name + ".") for name in ("Second.001.Combined", "ViewLayer.Combined")
    },
    "multipart.0001.exr": {"rgba_right": (0, ""), "rgba_left": (4, "")},
}
LOSSY = {
    "dwaa": ("half", "float"),
    "dwab": ("half", "float"),
    "b44": ("half",),
    "b44a": ("half",),
    "pxr24": ("float",),
}


@pytest.fixture
def oiio():
    return pytest.importorskip("OpenImageIO", reason="needs python3-openimageio")


def read_with_oiio(oiio, path, part=0, prefix=None):
    source = oiio.ImageBuf(str(path), part, 0)
    source.read(part, 0, force=True, convert=oiio.FLOAT)
    names = source.spec().channelnames
    if prefix is None:
        prefix = "ViewLayer.Combined." if path.name.startswith("multilayer") else ""
    channels = [0, 0, 0] if len(names) == 1 else [names.index(prefix + name) for name in "RGB"]
    return source.get_pixels(oiio.FLOAT, source.roi_full)[..., channels]


def write_with_oiio(oiio, path, parts, kind="float", tile=0, attributes=None):
    specs = []
    for name, pixels in parts.items():
        spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], 3, kind)
        spec.tile_width = spec.tile_height = tile
        for key, value in {"oiio:subimagename": name, **(attributes or {})}.items():
            spec.attribute(key, value)
        specs.append(spec)
    out = oiio.ImageOutput.create(str(path))
    assert out.open(str(path), tuple(specs))
    for index, pixels in enumerate(parts.values()):
        assert index == 0 or out.open(str(path), specs[index], "AppendSubimage")
        assert out.write_image(pixels)
    assert out.close()
    return path


@pytest.mark.slow
@pytest.mark.parametrize("folder, count", [("blender-files", 23), ("openexr-images", 39)])
def test_every_exr_is_read_right_or_refused_by_name(shared, oiio, folder, count):
    paths = sorted((shared / "data" / folder).rglob("*.exr"))
    assert len(paths) == count
    for path in paths:
        if path.name == "Trunks.exr":
            assert "deep" in refusal(path)
        elif path.name in AMBIGUOUS:
            for layer, place in AMBIGUOUS[path.name].items():
                assert f"'{layer}'" in refusal(path).partition("--layer")[2]
                assert_array_equal(
                    decode(path, layer=layer)[0], read_with_oiio(oiio, path, *place), path.name
                )
        elif path.name.endswith("_YC.exr"):
            # OpenImageIO 2.4 cannot read these. Subsampling removes fine colour detail, so
            # each is held to its RGB twin in means of 10x14 pixels.
            pixels, facts = decode(path)
            twin = read_with_oiio(oiio, path.with_name(path.name.replace("_YC", "")))
            block_errors = (pixels - twin).reshape(29, 14, 61, 10, 3).mean(axis=(1, 3))
            assert facts["lossy"] and np.abs(block_errors).mean() < 0.01 * twin.mean()
        else:
            assert_array_equal(decode(path)[0], read_with_oiio(oiio, path), path.name)


@pytest.mark.slow
@pytest.mark.parametrize("compression", ["none", "rle", "zips", "zip", "piz", *LOSSY])
@pytest.mark.parametrize("kind", ["half", "float"])
@pytest.mark.parametrize("tile", [0, 48])
def test_every_compression_type_and_layout(oiio, tmp_path, compression, kind, tile):
    pixels = random_pixels(shape=(300, 70, 3))
    path = write_with_oiio(oiio, tmp_path / "a.exr", {"": pixels}, kind, tile, {"compression": compression})
    read, facts = decode(path)
    assert_array_equal(read, read_with_oiio(oiio, path))
    stored = oiio.ImageBuf(str(path)).spec().getattribute("compression")
    assert facts["lossy"] == (stored.upper() if kind in LOSSY.get(stored, ()) else None)
    assert np.array_equal(read, pixels.astype("f2" if kind == "half" else "f4")) == (not facts["lossy"])


@pytest.mark.slow
def test_a_multipart_file_gives_its_beauty_part(oiio, tmp_path):
    parts = {"albedo": random_pixels(1), "beauty": random_pixels(2)}
    path = write_with_oiio(oiio, tmp_path / "a.exr", parts)
    assert_array_equal(decode(path)[0], parts["beauty"])
    assert_array_equal(decode(path, layer="albedo")[0], parts["albedo"])


@pytest.mark.slow
@pytest.mark.parametrize("compression", ["rle", "zip", "piz", "pxr24", "b44a", "dwab"])
@pytest.mark.parametrize("kind", ["half", "float"])
def test_a_black_picture_is_not_too_small_to_be_true(oiio, tmp_path, compression, kind):
    black = {"": np.zeros((256, 16384, 3), np.float32)}
    path = write_with_oiio(oiio, tmp_path / "a.exr", black, kind, 0, {"compression": compression})
    assert not decode(path)[0].any()


@pytest.mark.slow
def test_other_parts_and_mip_levels_are_named_as_left_out(shared, oiio, tmp_path):
    parts = {"albedo": random_pixels(1), "beauty": random_pixels(2)}
    path = write_with_oiio(oiio, tmp_path / "a.exr", parts)
    assert "of 'beauty', and not 'albedo'" in ctl_json("golden", path, path)["summary"]
    (path,) = (shared / "data/openexr-images").rglob("ColorCodedLevels.exr")
    text = ctl("golden", path, path, "--tier", "exact").stdout
    assert "mip level" in text and "every value" not in text


def test_blenders_other_formats_are_refused(shared):
    paths = [path for path in (shared / "data/blender-files").iterdir() if path.suffix != ".exr"]
    assert len(paths) == 9
    for path in paths:
        assert ("Radiance" if path.suffix == ".hdr" else "display-encoded") in refusal(path)


@pytest.mark.parametrize("name", ["8_standard", "8_filmic", "16_standard", "16_filmic"])
def test_blenders_tiffs_are_read_as_openimageio_reads_them(shared, oiio, name):
    path = shared / f"data/blender-files/tiff{name}.tif"
    assert_array_equal(decode(path, "raster")[0], oiio.ImageInput.open(str(path)).read_image(oiio.UNKNOWN))


@pytest.mark.parametrize("kind", ["uint8", "uint16", "half", "float"])
def test_openimageios_tiffs_equal_their_twins(tmp_path, oiio, kind):
    twin, path = tmp_path / ("a.png" if "int" in kind else "a.exr"), tmp_path / "a.tif"

    def write(where, channels, tile=0, **attributes):
        picture = oiio.ImageBuf(np.random.default_rng(1).random((21, 37, channels), np.float32))
        for name, value in (attributes | {"oiio:UnassociatedAlpha": 1, "tiff:half": 1}).items():
            picture.specmod().attribute(name, value)
        picture.set_write_tiles(tile, tile)
        assert picture.write(str(where), kind), picture.geterror()
        return where

    for channels, options in (
        (1, {}),
        (3, {"compression": "lzw", "planarconfig": "separate"}),
        (4, {"compression": "zip", "tile": 16}),
        (4, {"compression": "packbits", "tiff:bigtiff": 1}),
    ):
        ctl("golden", "--tier", "exact", write(twin, channels), write(path, channels, **options))


def test_a_cropped_tiff_equals_its_padded_twin_and_a_texture_notes_its_levels(tmp_path, oiio):
    whole = oiio.ImageBuf(np.random.default_rng(1).random((32, 64, 3), np.float32))
    for corners in ((5, 30, 7, 20), (0, 30, 0, 20)):
        cropped = oiio.ImageBufAlgo.crop(whole, oiio.ROI(*corners))
        for name in ("crop.tif", "crop.exr"):
            assert cropped.write(str(tmp_path / name), "float")
        ctl("golden", "--tier", "exact", tmp_path / "crop.exr", tmp_path / "crop.tif")
    texture = tmp_path / "a.tx"
    assert oiio.ImageBufAlgo.make_texture(oiio.MakeTxTexture, whole, str(texture))
    assert_array_equal(decode(texture)[0], whole.get_pixels())
    assert "mip level" in ctl("golden", texture, texture).stdout


def test_every_pngsuite_file_decodes_to_its_json(shared):
    paths = sorted((shared / "data/pngsuite/png").glob("*.png"))
    assert len(paths) == 161
    for path in paths:
        pixels, _ = decode(path, "raster")
        if pixels.shape[2] == 3:
            pixels = np.dstack([pixels, np.full(pixels.shape[:2], np.iinfo(pixels.dtype).max)])
        expected = json.loads((shared / f"data/pngsuite/json/{path.stem}.json").read_text())
        assert_array_equal(pixels.ravel(), expected, path.name)


@pytest.mark.parametrize(
    "first, second, status",
    [
        ("z00n2c08", "z09n2c08", 0),
        ("basn3p04", "basi3p04", 0),
        ("basn0g16", "basi0g16", 0),
        ("basn2c16", "oi9n2c16", 0),
        ("g03n2c08", "g25n2c08", 1),
    ],
)
def test_pngs_are_compared_by_stored_values(shared, first, second, status):
    folder = shared / "data/pngsuite/png"
    ctl("golden", "--tier", "exact", folder / f"{first}.png", folder / f"{second}.png", expect=status)
