"""Real Blender renders the Cornell scene live."""

import sys

import numpy as np
import pytest
from support.binding import client_fixture, needs_plain_build  # noqa: F401
from support.blender import BLENDER, PUSH_BATCHES, blender, make_cornell
from support.product import LIBPARITY, ROOT, run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BLENDER, reason="needs blender"), needs_plain_build]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return make_cornell(tmp_path_factory.mktemp("cornell"), "baseline", "light_1pct", "light_0.3pct")


@pytest.fixture
def push(daemon, scenes):
    def push_batches(*words, scene="baseline", setup="pass", env=None, **options):
        prepare = ("--python-expr", f"import bpy; scene = bpy.context.scene; {setup}")
        command = (scenes / f"{scene}.blend", *prepare, "-P", PUSH_BATCHES, "--", *words)
        return blender(*command, env={**daemon.env, **(env or {})}, **options).stderr

    return push_batches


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


def test_paired_runs_find_a_light_that_is_three_thousandths_brighter(daemon, push):
    common = ("--paired", "--batches", 8, "--spp", 16)
    push("--job", "ref", *common)
    assert "+0.30%" in push("--job", "test", "--ref", "ref", *common, scene="light_0.3pct", expect=1)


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


def test_blenders_defaults_are_warned_of_and_a_clamp_is_kept_unless_unbiased(client, push, daemon):
    small = ("--python-expr", "import bpy; bpy.context.scene.render.resolution_percentage = 1")
    messages = blender(*small, "-P", PUSH_BATCHES, "--", "--job", "cube", env=daemon.env).stderr
    for setting in ("EEVEE", "Denoise", "Adaptive", "Clamp Indirect", "Filter Glossy", "Light Threshold"):
        assert any("warning" in line and setting in line for line in messages.splitlines()), messages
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
formats.file_format, formats.color_depth = "OPEN_EXR_MULTILAYER", "32"
bpy.data.images["Render Result"].save_render({!r})
"""


def test_passes_have_the_names_and_pixels_that_their_file_gives(client, daemon, scenes, tmp_path):
    setup = ("--python-expr", f"import bpy\nscene = bpy.context.scene{PASSES}")
    save = ("--python-expr", SAVE.format(str(tmp_path / "batch.exr")))
    words = ("-P", PUSH_BATCHES, *save, "--", "--job", "live", "--all-layers", "--batches", 1)
    messages = blender(scenes / "baseline.blend", *setup, *words, env=daemon.env).stderr
    assert "no means of samples: CryptoObject00" in messages and "IndexOB" in messages
    daemon.ctl("push", "file", tmp_path / "batch.exr", "--all-layers")
    live, file = (
        {layer.name: layer.channel_names for layer in client.layers(job)} for job in ("live", "file")
    )
    assert live == file and {"Combined", "Combined.A", "GlossDir", "Normal", "Depth", "tint"} <= set(live)
    for name in live:
        np.testing.assert_array_equal(client.picture("live", name).mean, client.picture("file", name).mean)


def test_a_change_of_alpha_alone_is_found_and_named(push):
    common = ("--all-layers", "--batches", 12, "--spp", 2, "--seed", 0)
    wide = "scene.camera.data.lens /= 3"
    push("--job", "ref", *common, setup=wide)
    clear = f"{wide}; scene.render.film_transparent = True"
    assert "FAIL  in Combined.A" in push("--job", "test", "--ref", "ref", *common, setup=clear, expect=1)


def test_each_frame_has_its_own_job_and_the_worst_gives_the_exit_status(client, push):
    common = ("--paired", "--batches", 6, "--spp", 4, "--tolerance", "20%", "--finest", 64)
    push("--job", "ref", "--frames", "1-2,7", *common[:5])
    flash = "scene.cycles.driver_add('film_exposure').driver.expression = '2 if frame == 2 else 1'"
    messages = push("--job", "test", "--ref", "ref", "--frames", "1..2,7", *common, setup=flash, expect=1)
    assert messages.splitlines()[-1] == "parity: 2 of 3 frames pass; fail: test.0002"
    assert [job.job for job in client.jobs()][:3] == ["ref.0001", "ref.0002", "ref.0007"]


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


@pytest.fixture
def in_addon(daemon, scenes, tmp_path):
    archive = tmp_path / "parity_blender.zip"
    run(sys.executable, ROOT / "client/blender/make_zip.py", LIBPARITY, archive)
    script = ("--python-exit-code", 1, "-P", ROOT / "tests/support/addon_checks.py", "--", archive)
    environment = {**daemon.env, "PARITY_LIBRARY": "", "PYTHONPATH": ""}
    return lambda check: blender(scenes / "baseline.blend", *script, check, env=environment)


def test_the_addon_installs_from_its_zip_and_gives_a_verdict(in_addon, daemon):
    in_addon("installs_and_judges")
    assert daemon.json("status", "job")["batches"] >= 4


def test_awkward_settings_leave_the_pixels_alone_and_are_restored(in_addon, client):
    in_addon("awkward_scene")
    assert client.status("awkward").repeated == 0
    np.testing.assert_array_equal(client.picture("awkward"), client.picture("job"))


def test_settings_are_restored_however_a_run_ends(in_addon):
    in_addon("every_ending_restores")


def test_the_addon_pushes_the_passes_of_a_range_of_frames(in_addon, client):
    in_addon("passes_of_two_frames")
    for job in ("job.0002", "job.0003"):
        assert {"Combined", "Combined.A", "Normal"} <= {layer.name for layer in client.layers(job)}
        assert client.status(job).samples == 3 * client.status(job).batches
