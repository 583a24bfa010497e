"""What the panels of a report show, which are those of the diff picture and the heat map."""

import re
from pathlib import Path

import numpy as np
import pytest
from support.picture_files import decode, named_channels, write_exr, write_exrs, write_png
from support.pictures import noisy_frames, write_batches
from support.product import ctl
from support.report_pages import page_of

NAN_GREEN = (0, 250, 130)
SHAPE = (32, 64)  # magnified 8 times
CHANGED, SAME = np.s_[80:120, 160:240], np.s_[:60]
GOLDEN = "[one]\ngate = golden\ngolden = expected.{0}\ncommand = cp actual.{0} {{output}}\n"


def ramp(least, most):
    return np.geomspace(least, most, SHAPE[1])[None, :, None] * np.ones((*SHAPE, 3))


def with_patch(picture, factor, channels=slice(0, 3)):
    changed = picture.copy()
    changed[10:15, 20:30, channels] *= factor
    return changed


def with_alpha(picture, alpha):
    return np.dstack([picture, np.full(SHAPE, alpha)])


def failed(suite, expected, actual, keys=""):
    write, extension = (write_png, "png") if expected.dtype == np.uint8 else (write_exr, "exr")
    write(suite.folder / f"expected.{extension}", expected)
    write(suite.folder / f"actual.{extension}", actual)
    suite.write(GOLDEN.format(extension) + keys)
    return page_of(suite, expect=1)[1]


def lamp(brightness):
    picture = ramp(0.1, 0.3)
    picture[10:15, 20:30] = brightness
    return picture


@pytest.mark.parametrize(
    ("expected", "factor", "stated"),
    [
        (ramp(0.1, 0.4), 2, "at 0 EV"),
        (ramp(2, 200), 2, r"at -\d EV"),
        (ramp(1e-6, 1e-4), 2, r"at \+1\d EV"),
        (ramp(2e4, 3e4), 0.5, r"at -1\d EV"),
        (lamp(50), 2, r"at -\d EV"),
        (lamp(1e-4), 4, r"at \+\d EV"),
        (lamp(-0.001), 2, r"from -0\.00\d+ to"),
        (-ramp(0.3, 0.5), 0.5, r"from -0\.5 to \+0\.5"),
        (with_alpha(ramp(0.1, 0.4), 0), 2, "at 0 EV, without alpha"),
        (np.full((*SHAPE, 3), 2, np.uint8), 3, r"at \+\d EV"),
    ],
)
def test_a_change_shows_at_a_stated_exposure(suite, expected, factor, stated):
    page = failed(suite, expected, with_patch(expected, factor), "tier = exact")
    panels = page.panels()
    apart = abs(panels["Expected"] - panels["Actual"]).max(axis=2)
    assert apart[CHANGED].min() >= 20 and not apart[SAME].any()
    assert re.search(f"Pictures are shown {stated}", page.text())


def test_the_stated_exposure_is_the_one_drawn(suite):
    expected = np.full((*SHAPE, 3), 40.0)
    page = failed(suite, expected, with_patch(expected, 2))
    stops = int(re.search(r"shown at (\S+) EV", page.text())[1])
    assert (page.panels()["Expected"] == round(255 * (1.055 * (40 * 2**stops) ** (1 / 2.4) - 0.055))).all()


def test_a_change_in_alpha_gets_panels_of_its_own(suite):
    expected = with_alpha(ramp(0.1, 0.4), 1)
    panels = failed(suite, expected, with_patch(expected, 0.2, channels=3)).panels()
    assert (panels["Expected alpha"] == 255).all() and (panels["Actual alpha"][CHANGED] == 51).all()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_marked_in_its_own_picture(suite, value):
    page = failed(suite, ramp(0.1, 0.4), with_patch(ramp(0.1, 0.4), value))
    marked = {title: (pixels == NAN_GREEN).all(axis=2) for title, pixels in page.panels().items()}
    assert marked["Actual"][CHANGED].all() and marked["Difference, in 8-bit steps"][CHANGED].all()
    assert not marked["Expected"].any() and not marked["Actual"][:40].any()
    assert "green marks NaN or Inf" in page.text()


@pytest.mark.parametrize("keys", ["gate = furnace", "gate = compare\nreference = good/"])
def test_a_refused_batchs_nan_is_marked_on_the_heat_map(suite, keys):
    frames = noisy_frames(1, 4)
    write_batches(suite.folder / "good", frames)
    frames[2][20, 30] = np.nan
    write_batches(suite.folder / "bad", frames)
    suite.write(f"[one]\n{keys}\ncommand = cp bad/* {{output}}")
    first, test, *_ = page_of(suite, expect=1)[1].panels().values()
    assert (test[200:210, 300:310] == NAN_GREEN).all() and not (first == NAN_GREEN).all(axis=2).any()


def test_a_heat_maps_layer_is_named_in_the_page(suite):
    write_exrs(suite.folder / "batches", [named_channels(frame, "光.") for frame in noisy_frames(1, 4, 0.2)])
    suite.write("[one]\ngate = furnace\nlayer = 光\ncommand = cp batches/* {output}")
    assert "are of the layer 光." in page_of(suite, expect=1)[1].text()


@pytest.mark.parametrize("shape", [(1, 1), (700, 3), (2, 3000)])
def test_a_picture_of_any_shape_is_shown_whole(suite, shape):
    expected = np.random.default_rng(1).integers(50, 200, (*shape, 3), np.uint8)
    shown = failed(suite, expected, expected + 20).panels()["Expected"]
    zoom = shown.shape[0] // shape[0]
    assert np.array_equal(shown[::zoom, ::zoom], expected)


def test_both_pictures_are_shown_when_the_size_changed(suite, tmp_path):
    panels = failed(suite, np.full((*SHAPE, 3), 50, np.uint8), np.full((48, 16, 3), 90, np.uint8)).panels()
    assert {title: (pixels.shape, pixels.mean()) for title, pixels in panels.items()} == {
        "Expected, 64x32": ((256, 512, 3), 50),
        "Actual, 16x48": ((384, 128, 3), 90),
    }
    ctl("golden", "expected.png", "actual.png", "--diff", tmp_path / "diff.png", cwd=suite.folder, expect=2)
    assert {50, 90} <= set(decode(tmp_path / "diff.png", "raster")[0].flat)


def test_update_shows_the_goldens_that_it_created_or_changed(suite):
    def updated(level, shape=SHAPE):
        write_png(suite.folder / "actual.png", np.full((*shape, 3), level, np.uint8))
        return {title: pixels.mean() for title, pixels in page_of(suite, "--update")[1].panels().items()}

    suite.write(GOLDEN.format("png"))
    assert updated(50) == {"Actual, 64x32": 50}
    assert updated(50) == {}
    assert updated(90).items() >= {"Expected": 50, "Actual": 90}.items()
    assert updated(70, (8, 8)) == {"Expected, 64x32": 90, "Actual, 8x8": 70}


def test_update_shows_the_references_that_it_created_or_changed(suite):
    def updated(truth):
        write_batches(suite.folder / "batches", noisy_frames(1, 4, truth))
        return [pixels.mean() for pixels in page_of(suite, "--update")[1].panels().values()]

    suite.write("[one]\ngate = compare\ncommand = cp batches/* {output}")
    assert updated(0.2) == pytest.approx([124], abs=1)  # sRGB of 0.2 and 0.3
    assert updated(0.3) == pytest.approx([124, 149], abs=1)


def test_each_failed_case_keeps_what_it_wrote_to_a_fixed_output(suite):
    suite.picture("golden.pfm")
    scenes = {f"s/{level}": suite.picture(f"scenes/{level}.pfm", level) for level in (1, 2)}
    suite.write(
        "[s]\ngate=golden\nscenes=scenes/*\ngolden=golden.pfm\noutput=frame.pfm\ncommand=cp {scene} frame.pfm"
    )
    for name, case in suite.cases(expect=1).items():
        assert Path(case["actual"]).read_bytes() == scenes[name].read_bytes()


def test_a_name_that_the_font_lacks_is_no_row_of_question_marks(tmp_path):
    def drawn(name):
        write_batches(tmp_path / name, noisy_frames(1, 4))
        ctl("furnace", f"./{name}", "--map", "map.png", cwd=tmp_path, expect=None)
        return decode(tmp_path / "map.png", "raster")[0][:38]

    assert np.array_equal(drawn("光"), drawn("свет"))
    assert not any(np.array_equal(drawn("光"), drawn("?" * count)) for count in (1, 3))
