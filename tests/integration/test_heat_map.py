"""--map, read back: each finding must be drawn where it is, in the colour of its sign."""

import numpy as np
import pytest
from support.picture_files import decode, write_png
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json

GAP, TOP = 12, 38  # around panels that are under 720 pixels wide
BRIGHTEST, DARKEST, BACKGROUND, WHITE = (255, 200, 104), (150, 212, 255), (24, 24, 28), (255, 255, 255)
CALM = (34, 35, 41)


def panels(path, width=480, height=320, gap=GAP, top=TOP):
    """The reference, the test, z and the difference."""
    pixels = decode(path, "raster")[0][..., :3]
    assert pixels.shape[1] == 2 * width + 3 * gap
    return [
        pixels[y : y + height, x : x + width] for y in (top, 2 * top + height) for x in (gap, 2 * gap + width)
    ]


def where(panel, colour):
    return (panel == colour).all(axis=-1)


@pytest.fixture
def sides(tmp_path):
    """48x32, so magnified ten times. One block is far brighter, and one far darker in blue alone."""
    truth = np.full((32, 48, 3), 0.2)
    ref = write_batches(tmp_path / "ref", noisy_frames(1, 16, truth))
    truth[8:16, 8:16] *= 1.5
    truth[16:24, 32:40, 2] *= 0.5
    return ref, write_batches(tmp_path / "test", noisy_frames(2, 16, truth))


@pytest.mark.parametrize("method", [(), ("--method", "sequential"), ("--method", "sequential", "--paired")])
def test_each_fault_is_coloured_by_its_sign_and_outlined(sides, tmp_path, method):
    out = tmp_path / "map.png"
    assert ctl_json("compare", *sides, *method, "--map", out, expect=1) == ctl_json(
        "compare", *sides, *method, expect=1
    )
    ref, test, heat, _ = panels(out)
    assert where(heat, BRIGHTEST).sum() == where(heat[80:160, 80:160], BRIGHTEST).sum() == 80 * 80
    assert where(heat, DARKEST).sum() == where(heat[160:240, 320:400], DARKEST).sum() == 80 * 80
    assert where(heat[80:160, 79], WHITE).all() and where(test[240, 320:400], WHITE).all()
    assert not where(ref, WHITE).any()
    assert abs(ref.mean() - 124) < 1 and abs(test[80:160, 80:160].mean() - 149) < 2  # sRGB of 0.2 and 0.3


def test_a_regions_label_is_its_own_difference_and_not_its_clearest_blocks(tmp_path):
    def label(left, right):
        frame = np.ones((32, 48, 3), np.float32)
        frame[16:24, 8:16], frame[16:24, 16:24] = left, right
        job = write_batches(tmp_path / f"{left}", [frame, frame])
        ctl("furnace", job, "--map", tmp_path / "map.png", expect=1)
        return panels(tmp_path / "map.png")[1][130:158]

    assert np.array_equal(label(1.25, 1.75), label(1.5, 1.5))
    assert not np.array_equal(label(1.25, 1.75), label(1.75, 1.75))


def test_a_pattern_is_not_labelled_with_its_mean(tmp_path):
    def label(mean):
        checks = np.where(np.indices((32, 48, 1)).sum(axis=0) % 2, 1.2, 0.8)
        job = write_batches(tmp_path / f"{mean}", noisy_frames(1, 16, mean * checks))
        result = ctl_json("furnace", job, "--method=sequential", "--map", tmp_path / "map.png", expect=1)
        assert result["pattern"]["clarity"] > 1
        return where(panels(tmp_path / "map.png")[1][:24], BACKGROUND)

    assert label(1).any() and np.array_equal(label(1), label(1.002))


def test_a_change_that_only_large_cells_show_is_drawn(tmp_path):
    sides = [
        write_batches(tmp_path / f"{gain}", noisy_frames(seed, 16, gain, 4, (64, 96, 3)))
        for seed, gain in ((1, 1), (2, 1.015))
    ]
    result = ctl_json("compare", *sides, "--method=sequential", "--map", tmp_path / "map.png", expect=1)
    assert min(region["cell"] for region in result["regions"]) > 16
    difference = panels(tmp_path / "map.png")[3].astype(int)
    assert (difference[..., 0] > difference[..., 2] + 50).mean() > 0.9


def test_jobs_give_the_same_panels_as_files(sides, daemon, tmp_path):
    for side in sides:
        daemon.ctl("push", side.name, side)
    daemon.ctl("compare", "ref", "test", "--map", tmp_path / "jobs.png", expect=1)
    ctl("compare", *sides, "--map", tmp_path / "files.png", expect=1)
    assert np.array_equal(panels(tmp_path / "jobs.png"), panels(tmp_path / "files.png"))


def test_what_a_mask_leaves_out_is_hatched_and_dimmed(sides, tmp_path):
    mask = np.zeros((32, 48, 1), np.uint8)
    mask[:, 24:] = 255
    out = tmp_path / "map.png"
    ctl("compare", *sides, "--mask", write_png(tmp_path / "mask.png", mask), "--map", out, expect=1)
    ref, _, heat, difference = panels(out)
    assert where(difference[:, :240], BACKGROUND).mean() == 7 / 8
    assert not where(difference[:, 240:], BACKGROUND).any()
    assert where(heat[:, :240], BACKGROUND).mean() == 7 / 8
    assert where(heat, DARKEST).any() and not where(heat, BRIGHTEST).any()
    assert ref[:, :240].mean() < ref[:, 240:].mean() / 2


def test_too_few_batches_still_give_the_pictures(tmp_path):
    job = write_batches(tmp_path / "job", noisy_frames(1, 2))
    ctl("furnace", job, "--method", "sequential", "--map", tmp_path / "map.png", expect=3)
    expected, test, heat, _ = panels(tmp_path / "map.png")
    assert where(heat, BACKGROUND).mean() == 7 / 8
    assert (expected == 137).all() and abs(test.mean() - 137) < 2  # 1 at -2 EV, so that it does not clip


def test_shrinking_never_hides_a_block(tmp_path):
    frame = np.ones((96, 15360, 3), np.float32)  # shrunk 16 times: four blocks to a pixel
    frame[56:64, 8008:8016] = 1.01
    out = tmp_path / "map.png"
    ctl("furnace", write_batches(tmp_path / "job", [frame, frame]), "--map", out, expect=1)
    *_, heat, difference = panels(out, 960, 6, gap=18, top=57)
    assert np.argwhere(~where(difference, CALM)).tolist() == [[3, 500]]
    assert np.argwhere(where(heat, BRIGHTEST)).tolist() == [[3, 500]]


@pytest.mark.parametrize("shape", [(1, 1, 3), (700, 3, 3), (13, 1001, 3)])
@pytest.mark.parametrize("block", [1, 5, 100000])
def test_odd_shapes_and_blocks(tmp_path, shape, block):
    job = write_batches(tmp_path / ("long name é " * 15), noisy_frames(1, 8, 3.0, spp=256, shape=shape))
    ctl("furnace", job, "--block", block, "--map", tmp_path / "map.png", expect=1)
    assert where(decode(tmp_path / "map.png", "raster")[0][..., :3], WHITE).any()


def test_a_map_that_cannot_be_written_is_an_error(sides, tmp_path):
    assert "no/map.png" in ctl("compare", *sides, "--map", tmp_path / "no/map.png", expect=2).stderr


def difference_panel(tmp_path, ref, test, *flags, expect=1, **size):
    """Above zero where the test is brighter, and below where it is darker, in steps of colour."""
    sides = write_batches(tmp_path / "ref", ref), write_batches(tmp_path / "test", test)
    ctl("compare", *sides, *flags, "--map", tmp_path / "map.png", expect=expect)
    return tint(panels(tmp_path / "map.png", **size)[3])


def tint(panel):
    return (panel[..., 0].astype(int) - panel[..., 2]) - (CALM[0] - CALM[2])


def checkerboard(shape=(32, 48)):
    return (np.indices(shape).sum(axis=0) % 2 * 2 - 1)[..., None]


@pytest.mark.parametrize(("scale", "offset"), [(1, 1), (1e-8, 1), (1, 0)], ids=["plain", "dark", "signed"])
def test_an_inverted_checkerboard_shows_in_each_pixel(tmp_path, scale, offset):
    ref, test = (
        [scale * (noise - 1 + offset + sign * 0.3 * checkerboard()) for noise in noisy_frames(2 + sign, 16)]
        for sign in (1, -1)
    )
    shown = difference_panel(tmp_path, ref, test, expect=None)[::10, ::10]
    assert np.array_equal(np.sign(shown), -checkerboard()[..., 0])
    assert np.median(abs(shown)) > 100


def test_shrinking_keeps_a_checkerboard_of_single_pixels(tmp_path):
    board = 0.3 * checkerboard((16, 1920)) * np.ones(3)
    size = {"width": 960, "height": 8, "gap": 18, "top": 57}
    assert difference_panel(tmp_path, [1 + board] * 2, [1 - board] * 2, expect=None, **size).all()


@pytest.mark.parametrize("count", [2, 4, 32])
def test_equal_renderers_look_calm(tmp_path, count):
    shown = difference_panel(tmp_path, noisy_frames(1, count), noisy_frames(2, count), expect=None)
    assert (abs(shown) > 80).mean() < 0.01


def test_a_difference_that_no_pixel_shows_is_averaged_over_squares(tmp_path):
    shown = difference_panel(tmp_path, noisy_frames(1, 16), noisy_frames(2, 16, 0.96))
    assert (shown < -50).mean() > 0.95
    assert len(np.unique(shown)) < 30


def test_a_gross_difference_keeps_its_shape_where_z_is_flat(tmp_path):
    ramp = np.linspace(2, 5, 48)[:, None]
    difference_panel(tmp_path, noisy_frames(1, 8, spp=4096), noisy_frames(2, 8, ramp, spp=4096))
    *_, heat, difference = panels(tmp_path / "map.png")
    assert where(heat, BRIGHTEST).all()
    assert (np.diff(difference[:, ::80, 1].mean(axis=0)) > 5).all()


def test_black_pictures(tmp_path):
    black = [np.zeros((32, 48, 3))] * 2
    assert not difference_panel(tmp_path, black, black, expect=0).any()
    assert (difference_panel(tmp_path, black, noisy_frames(1, 2, spp=4096)) > 100).all()


@pytest.mark.parametrize(
    ("variant", "least", "most"),
    [
        ("filter_2", 0.01, 0.2),
        ("shift_quarter", 0.04, 0.3),
        ("texture_flipped", 0.05, 0.2),
        ("sobol", 0, 0.002),
    ],
)
def test_fine_differences_of_real_renders_show(shared, tmp_path, variant, least, most):
    scene = shared / "data/cycles-detail/detail"
    ctl("compare", scene / "baseline", scene / variant, "--map", tmp_path / "map.png", expect=None)
    assert least <= (abs(tint(panels(tmp_path / "map.png")[3])) > 100).mean() < most
