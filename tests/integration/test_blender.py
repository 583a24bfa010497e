"""Real Blender renders the Cornell scene live."""

import numpy as np
import pytest
from support.binding import client_fixture, needs_plain_build  # noqa: F401
from support.blender import (  # noqa: F401
    AWKWARD,
    BLENDER,
    PUSH_BATCHES,
    Blender,
    blender_fixture,
    make_cornell,
    on,
)
from support.picture_files import named_channels, write_exrs
from support.pictures import noisy_frames

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BLENDER, reason="needs blender"), needs_plain_build]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    variants = ("baseline", "light_10x", "light_1pct", "light_0.3pct")
    return make_cornell(tmp_path_factory.mktemp("cornell"), *variants)


@pytest.fixture
def push(blender, daemon, scenes):
    def push_batches(*words, scene="baseline", setup="pass", env=None, **options):
        prepare = ("--python-expr", f"import bpy; scene = bpy.context.scene; {setup}")
        command = (scenes / f"{scene}.blend", *prepare, "-P", PUSH_BATCHES, "--", *words)
        return blender(*command, env={**daemon.env, **(env or {})}, **options).stderr

    return push_batches


@on()
def test_a_live_render_agrees_with_the_exr_files_and_not_with_a_brighter_light(daemon, push, shared):
    messages = push("--job", "live", "--batches", 32, "--spp", 16, "--seed", 0)
    assert "warning" not in messages
    status = daemon.json("status", "live")
    assert [status[key] for key in ("width", "height", "batches", "samples", "repeated")] == [
        96,
        64,
        32,
        512,
        0,
    ]
    assert status["timed"] == 32 and status["seconds"] > 0
    for method in ("block", "sequential"):
        daemon.ctl("compare", shared / "data/cycles/cornell/baseline", "live", "--method", method)
        daemon.ctl("compare", shared / "data/cycles/cornell/light_1pct", "live", "--method", method, expect=1)


@on("4.3", "5.2")
def test_blue_noise_which_a_new_scene_has_agrees_with_the_classic_pattern(push):
    common = ("--batches", 48, "--spp", 16, "--seed", 0)
    blue = "scene.cycles.sampling_pattern = 'AUTOMATIC'"
    push("--job", "ref", *common)
    assert "PASS" in push("--job", "blue", "--ref", "ref", *common, setup=blue)
    assert "FAIL" in push(
        "--job", "bright", "--ref", "blue", *common, scene="light_1pct", setup=blue, expect=1
    )


@on()
def test_a_run_stops_at_the_verdict_and_exits_with_it(daemon, push, tmp_path):
    common = ("--batches", 64, "--spp", 16, "--seed", 0)
    push("--job", "ref", "--batches", 24, "--spp", 16, "--seed", 0)
    daemon.ctl("save", "ref", tmp_path / "ref.parity")
    assert "PASS" in push("--job", "same", "--ref", tmp_path / "ref.parity", "--tolerance", "2%", *common)
    brighter = push(
        "--job", "bright", "--ref", "ref", "--method", "regression", *common, scene="light_1pct", expect=1
    )
    assert "FAIL" in brighter and "brightness" in brighter and "\n  to do " in brighter
    assert "UNDECIDED" in push("--job", "brief", "--ref", "ref", "--batches", 2, expect=3)
    assert all(daemon.json("status", job)["batches"] < 32 for job in ("same", "bright"))


@on()
def test_paired_runs_find_a_light_that_is_three_thousandths_brighter(daemon, push):
    common = ("--paired", "--batches", 8, "--spp", 16)
    push("--job", "ref", *common)
    assert "+0.30%" in push("--job", "test", "--ref", "ref", *common, scene="light_0.3pct", expect=1)


@on()
def test_seeds_are_fresh_unless_fixed_and_shared_only_when_paired(client, push):
    def render(job, *words, **env):
        push("--batches", 1, "--spp", 1, "--replace", *words, env={"PARITY_JOB": job, **env})
        return client.picture(job).mean.tobytes()

    fixed = render("a", PARITY_SEED="7")
    assert render("a", "--seed", 7) == fixed
    others = [render("a"), render("a"), render("a", PARITY_SEED="8"), render("b", PARITY_SEED="7")]
    others += [render("a", "--paired", PARITY_SHARD="1"), render("a", "--paired")]
    assert len({fixed, *others}) == 7
    assert render("b", "--paired") == others[-1]
    assert "already has" in push("--job", "b", "--paired", "--batches", 1, "--spp", 1)
    assert (client.status("b").batches, client.status("b").repeated) == (2, 0)


@on(latest_in_ci=True)
def test_blenders_defaults_are_warned_of_and_a_clamp_is_kept_unless_unbiased(blender, client, push, daemon):
    small = ("--python-expr", "import bpy; bpy.context.scene.render.resolution_percentage = 1")
    messages = blender(*small, "-P", PUSH_BATCHES, "--", "--job", "cube", env=daemon.env).stderr
    for setting in ("EEVEE", "Denoise", "Adaptive", "Clamp Indirect", "Filter Glossy", "Light Threshold"):
        assert any("warning" in line and setting in line for line in messages.splitlines()), messages
    assert "compositor" not in messages
    assert client.status("cube").samples == 16 * 8

    setup = "scene.cycles.sample_clamp_indirect = 0.1; scene.cycles.scrambling_distance = 0.5"
    assert "Scrambling Distance couples pixels" in push("--job", "clamped", "--batches", 1, setup=setup)
    assert "warning" not in push("--job", "free", "--batches", 1, "--unbiased", setup=setup)
    assert client.status("clamped").mean[0] < 0.9 * client.status("free").mean[0]


PASSES = """
view = scene.view_layers[0]
for name in "z normal uv vector glossy_direct object_index cryptomatte_object".split():
    setattr(view, "use_pass_" + name, True)
view.aovs.add().name = "tint"
"""
# Saves the last batch as Blender's users would.
SAVE = """
import bpy
formats = bpy.context.scene.render.image_settings
if hasattr(formats, "media_type"):
    formats.media_type = "MULTI_LAYER_IMAGE"
formats.file_format, formats.color_depth = "OPEN_EXR_MULTILAYER", "32"
bpy.data.images["Render Result"].save_render({!r})
"""


@on()
def test_passes_have_the_names_and_pixels_that_their_file_gives(blender, client, daemon, scenes, tmp_path):
    setup = ("--python-expr", f"import bpy\nscene = bpy.context.scene{PASSES}")
    save = ("--python-expr", SAVE.format(str(tmp_path / "batch.exr")))
    words = ("-P", PUSH_BATCHES, *save, "--", "--job", "live", "--all-layers", "--batches", 1)
    messages = blender(scenes / "baseline.blend", *setup, *words, env=daemon.env).stderr
    assert "no means of samples: CryptoObject00" in messages and "Index" in messages
    daemon.ctl("push", "file", tmp_path / "batch.exr", "--all-layers")
    live, file = (
        {layer.name: layer.channel_names for layer in client.layers(job)} for job in ("live", "file")
    )
    glossy = "Glossy Direct" if blender.version == "5.2" else "GlossDir"
    assert live == file and {"Combined", "Combined.A", glossy, "Normal", "Depth", "tint"} <= set(live)
    for name in live:
        np.testing.assert_array_equal(client.picture("live", name).mean, client.picture("file", name).mean)


@on()
def test_a_change_of_alpha_alone_is_found_and_named(push):
    common = ("--all-layers", "--batches", 12, "--spp", 2, "--seed", 0)
    wide = "scene.camera.data.lens /= 3"
    push("--job", "ref", *common, setup=wide)
    clear = f"{wide}; scene.render.film_transparent = True"
    assert "FAIL  in Combined.A" in push("--job", "test", "--ref", "ref", *common, setup=clear, expect=1)


@on()
def test_each_frame_has_its_own_job_and_the_worst_gives_the_exit_status(client, push):
    common = ("--paired", "--batches", 6, "--spp", 4, "--tolerance", "20%", "--finest", 64)
    push("--job", "ref", "--frames", "1-2,7", *common[:5])
    flash = "scene.cycles.driver_add('film_exposure').driver.expression = '2 if frame == 2 else 1'"
    messages = push("--job", "test", "--ref", "ref", "--frames", "1..2,7", *common, setup=flash, expect=1)
    assert messages.splitlines()[-1] == "parity: 2 of 3 frames pass; fail: test.0002"
    assert [job.job for job in client.jobs()][:3] == ["ref.0001", "ref.0002", "ref.0007"]


@on()
def test_as_shipped_keeps_adaptive_sampling_and_the_scenes_sample_count(client, push):
    values = {
        "use_adaptive_sampling": True,
        "adaptive_threshold": 0.5,
        "adaptive_min_samples": 4,
        "samples": 64,
    }
    setup = "; ".join(f"scene.cycles.{name} = {value}" for name, value in values.items())
    messages = push("--job", "shipped", "--as-shipped", "--batches", 2, "--paired", setup=setup)
    assert "Adaptive sampling biases the picture\n" in messages
    push("--job", "full", "--spp", 64, "--batches", 2, "--paired", setup=setup)
    shipped, full = client.status("shipped"), client.status("full")
    assert shipped.samples == full.samples == 128 and shipped.noise > 1.2 * full.noise


@on()
@pytest.mark.parametrize(
    ("words", "setup", "cause"),
    [
        ((), "pass", "--job"),
        (("--job", "a", "--socket", "/nonexistent/sock"), "pass", "/nonexistent/sock"),
        (("--job", "my job"), "pass", "name"),
        (("--job", "a", "--spp", 0), "pass", "samples per pixel"),
        (("--job", "a", "--ref", "a"), "pass", "its own reference"),
        (("--job", "a", "--ref", "./base.exr"), "pass", "parityctl save"),
        (("--job", "a", "--ref", "typo", "--batches", 2, "--spp", 1), "pass", "typo"),
        (("--job", "a", "--layer", "Normal", "--spp", 1), "pass", "no pass 'Normal'"),
        (("--job", "a", "--frames", "5-2"), "pass", "5-2"),
        (("--job", "a", "--unbiased", "--as-shipped"), "pass", "either"),
        (("--job", "a"), "scene.camera = None", "no camera"),
    ],
)
def test_trouble_is_exit_2_with_its_cause(push, words, setup, cause):
    messages = push(*words, setup=setup, expect=2)
    assert cause in messages.splitlines()[-1] and "Traceback" not in messages


# In 5.2 this subset is empty, and every batch would be black.
SUBSET = """
scene.cycles.sample_offset = 64
if bpy.app.version > (4, 4):
    scene.cycles.use_sample_subset, scene.cycles.sample_subset_length = True, 1
"""


@on("5.2", latest_in_ci=True)
def test_a_light_ten_times_brighter_fails_with_sample_subset_on(push):
    common = ("--batches", 12, "--spp", 2, "--seed", 0)
    push("--job", "ref", *common, setup=SUBSET)
    assert "FAIL" in push("--job", "test", "--ref", "ref", *common, scene="light_10x", setup=SUBSET, expect=1)


@on()
def test_a_range_of_samples_is_turned_off(client, push):
    common = ("--paired", "--batches", 1, "--spp", 2)
    push("--job", "whole", *common)
    messages = push("--job", "part", *common, setup=SUBSET)
    warnings = [line for line in messages.splitlines() if "warning" in line]
    assert warnings and all("Sample" in line and "off for the batches" in line for line in warnings)
    np.testing.assert_array_equal(client.picture("part").mean, client.picture("whole").mean)


@on()
def test_a_scene_without_light_does_not_pass_in_silence(push):
    common = ("--batches", 12, "--spp", 1)
    dark = "scene.cycles.film_exposure = 0"
    push("--job", "ref", *common, setup=dark)
    assert "wholly black" in push("--job", "test", "--ref", "ref", *common, setup=dark)


@on(latest_in_ci=True)
def test_a_keyed_seed_a_video_and_a_compositor_leave_the_pixels_alone(client, push):
    common = ("--paired", "--unbiased", "--batches", 2, "--spp", 1)
    push("--job", "plain", *common)
    setup = f"import runpy; runpy.run_path({str(AWKWARD)!r})['make_awkward'](scene)"
    messages = push("--job", "awkward", *common, setup=setup)
    assert "before the compositor" in messages and "seed is animated" in messages
    np.testing.assert_array_equal(client.picture("awkward"), client.picture("plain"))


@on("4.3", "5.2")
def test_passes_answer_to_both_their_names_and_compare_across_versions(client, daemon, push, scenes):
    names = ["diffuse", "glossy", "transmission"]
    flags = [f"{name}_{part}" for name in names for part in ("direct", "indirect", "color")]
    setup = "; ".join(
        [
            f"scene.view_layers[0].use_pass_{flag} = True"
            for flag in (*flags, "emit", "environment", "ambient_occlusion")
        ]
        + [f"scene.view_layers[0].cycles.use_pass_volume_{part} = True" for part in ("direct", "indirect")]
    )
    common = ("--all-layers", "--batches", 4, "--spp", 1)
    push("--job", "new", "--layer", "DiffCol", "--layer", "emission", *common, setup=setup)
    prepare = ("--python-expr", f"import bpy; scene = bpy.context.scene; {setup}")
    words = ("--job", "old", "--layer", "Diffuse Color", *common)
    Blender()(scenes / "baseline.blend", *prepare, "-P", PUSH_BATCHES, "--", *words, env=daemon.env)
    assert len(client.compare("old", "new", method="sequential").layers) == 16


@on()
def test_the_working_space_is_that_of_the_files(client, daemon, push, tmp_path):
    push("--job", "live", "--batches", 2, "--spp", 1)
    for space, status in (("lin_rec709_scene", None), ("lin_ap1_scene", 2)):
        frames = [named_channels(frame, "", "RGB") for frame in noisy_frames(1, 2, shape=(64, 96, 3))]
        folder = write_exrs(tmp_path / space, frames, {"colorInteropID": space})
        assert (
            "chromaticities differ" in daemon.ctl("compare", folder, "live", expect=status).stderr
        ) == bool(status)


@on("5.2", latest_in_ci=True)
@pytest.mark.parametrize("space", ["ACEScg", "Linear Rec.2020"])
def test_another_working_space_is_refused_and_goes_with_its_own_files(
    blender, daemon, push, scenes, tmp_path, space
):
    common = ("--batches", 2, "--spp", 1)
    setup = f"bpy.ops.wm.set_working_color_space(working_space={space!r})"
    push("--job", "ref", *common)
    assert "chromaticities differ" in push("--job", "wide", "--ref", "ref", *common, setup=setup, expect=2)
    script = f"import bpy; {setup}; bpy.context.scene.cycles.samples = 1; bpy.ops.render.render()"
    saved = tmp_path / "wide.exr"
    blender(scenes / "baseline.blend", "--python-expr", script + SAVE.format(str(saved)))
    daemon.ctl("push", "wide", saved)
    assert "chromaticities" in daemon.ctl("push", "ref", saved, expect=2).stderr
