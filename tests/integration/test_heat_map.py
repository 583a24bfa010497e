"""--map, read back: each finding must be drawn where it is, in the colour of its sign."""

import numpy as np
import pytest
from support.picture_files import decode, write_png
from support.pictures import noisy_frames, write_batches
from support.product import ctl, ctl_json

GAP, TOP = 12, 38  # around panels that are under 720 pixels wide
BRIGHTEST, DARKEST, BACKGROUND, WHITE = (255, 200, 104), (150, 212, 255), (24, 24, 28), (255, 255, 255)


def panels(path, width=480, height=320, gap=GAP, top=TOP):
    pixels = decode(path, "raster")[0][..., :3]
    assert pixels.shape[1] == 3 * width + 4 * gap
    return [pixels[top : top + height, gap + i * (width + gap) :][:, :width] for i in range(3)]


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
    ref, test, heat = panels(out)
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
    ref, _, heat = panels(out)
    assert where(heat[:, :240], BACKGROUND).mean() == 7 / 8
    assert where(heat, DARKEST).any() and not where(heat, BRIGHTEST).any()
    assert ref[:, :240].mean() < ref[:, 240:].mean() / 2


def test_too_few_batches_still_give_the_pictures(tmp_path):
    job = write_batches(tmp_path / "job", noisy_frames(1, 2))
    ctl("furnace", job, "--method", "sequential", "--map", tmp_path / "map.png", expect=3)
    expected, test, heat = panels(tmp_path / "map.png")
    assert where(heat, BACKGROUND).mean() == 7 / 8
    assert (expected == 137).all() and abs(test.mean() - 137) < 2  # 1 at -2 EV, so that it does not clip


def test_shrinking_never_hides_a_block(tmp_path):
    frame = np.ones((96, 15360, 3), np.float32)  # shrunk 16 times: four blocks to a pixel
    frame[56:64, 8008:8016] = 1.01
    out = tmp_path / "map.png"
    ctl("furnace", write_batches(tmp_path / "job", [frame, frame]), "--map", out, expect=1)
    heat = panels(out, 960, 6, gap=18, top=57)[2]
    assert np.argwhere(where(heat, BRIGHTEST)).tolist() == [[3, 500]]


@pytest.mark.parametrize("shape", [(1, 1, 3), (700, 3, 3), (13, 1001, 3)])
@pytest.mark.parametrize("block", [1, 5, 100000])
def test_odd_shapes_and_blocks(tmp_path, shape, block):
    job = write_batches(tmp_path / ("long name é " * 15), noisy_frames(1, 8, 3.0, spp=256, shape=shape))
    ctl("furnace", job, "--block", block, "--map", tmp_path / "map.png", expect=1)
    assert where(decode(tmp_path / "map.png", "raster")[0][..., :3], WHITE).any()


def test_a_map_that_cannot_be_written_is_an_error(sides, tmp_path):
    assert "no/map.png" in ctl("compare", *sides, "--map", tmp_path / "no/map.png", expect=2).stderr
