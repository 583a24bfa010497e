"""Uses the installed add-on inside Blender: -P addon_checks.py -- CHECK. An assertion fails the process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import bpy

sys.path.append(str(Path(__file__).parent))

from awkward_scene import make_awkward, set_output  # noqa: E402

check = sys.argv[-1]
module = "parity_blender" if bpy.app.version < (4, 2) else "bl_ext.user_default.parity_blender"
bpy.ops.preferences.addon_enable(module=module)
panel = sys.modules[f"{module}.panel"]
bundle = Path(panel.__file__).parent / "modules/parity"
runner, scene = panel.RUNNER, bpy.context.scene
scene.parity.job, scene.parity.batches, scene.parity.spp = "job", 2, 1
scene.render.image_settings.linear_colorspace_settings.name = "Non-Color"


def snapshot():
    """Every plain setting of the scene's renderer, not only those that the add-on is known to change."""
    owners = [scene, scene.cycles, scene.render, scene.render.image_settings, *scene.view_layers]
    owners += [scene.render.ffmpeg, scene.render.image_settings.linear_colorspace_settings]
    owners += scene.animation_data.drivers if scene.animation_data else []
    for action in bpy.data.actions:
        owners += (
            action.fcurves if bpy.app.version < (5, 0) else action.layers[0].strips[0].channelbags[0].fcurves
        )
    values = {
        (number, key.identifier): repr(getattr(owner, key.identifier))
        for number, owner in enumerate(owners)
        for key in owner.bl_rna.properties
        if key.type in ("BOOLEAN", "INT", "FLOAT", "STRING", "ENUM") and not key.is_readonly
    }
    handlers = [len(getattr(bpy.app.handlers, name)) for name in ("save_pre", "depsgraph_update_post")]
    return values, handlers, [image.name for image in bpy.data.images if image.type != "RENDER_RESULT"]


def assert_restored(before, case=""):
    after = snapshot()
    assert after == before, (case, before[0].items() ^ after[0].items())


def start():
    runner.start(scene, lambda: panel.plan_from(scene.parity))


def installs_and_judges():
    scene.parity.question, scene.parity.expected, scene.parity.batches = "FURNACE", 1, 50
    assert bpy.ops.parity.start() == {"FINISHED"}
    assert runner.session.pushed < 50 and runner.report()[1][0].startswith("FAIL")
    assert str(bundle / "libparity.so.0") in Path("/proc/self/maps").read_text()
    assert "parity" not in sys.modules and not any("parity_blender" in folder for folder in sys.path)
    bpy.ops.preferences.addon_disable(module=module)
    assert not hasattr(scene, "parity")


def awkward_scene():
    """Pushes `job` from the clean scene and `awkward` from the other, on the same seeds."""
    scene.parity.paired = scene.parity.unbiased = True
    bpy.ops.parity.start()
    make_awkward(scene)
    scene.parity.job = "awkward"
    before = snapshot()
    bpy.ops.parity.start()
    assert_restored(before)


def every_output_is_restored():
    outputs = [
        ("IMAGE", "JPEG", {"color_mode": "BW"}),
        ("IMAGE", "OPEN_EXR", {"color_depth": "16", "exr_codec": "DWAA", "color_mode": "RGB"}),
        ("MULTI_LAYER_IMAGE", "OPEN_EXR_MULTILAYER", {"color_depth": "16", "exr_codec": "B44"}),
        ("IMAGE", "OPEN_EXR", {"exr_codec": "PIZ"}),
        ("IMAGE", "PNG", {"color_depth": "16", "color_management": "OVERRIDE"}),
        ("VIDEO", "FFMPEG", {}),
    ]
    scene.parity.batches, scene.parity.replace = 1, True
    for media_type, file_format, values in outputs:
        output = set_output(scene, media_type, file_format)
        for name, value in values.items():
            setattr(output, name, value)
        for scene.parity.all_layers in (False, True):
            before = snapshot()
            assert bpy.ops.parity.start() == {"FINISHED"}
            assert_restored(before, file_format)


def another_working_space():
    bpy.ops.parity.start()
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    scene.parity.job, scene.parity.question, scene.parity.ref = "wide", "COMPARE", "job"
    start()
    while runner.running:
        runner.step()
    assert "chromaticities differ" in runner.error


def own_daemon():
    bpy.ops.parity.start()
    assert any("No daemon was running" in text for text, _ in runner.report())
    assert "job" in subprocess.check_output([bundle / "bin/parityctl", "status"], text=True)


def crash_in_a_run():
    scene.parity.batches = 50
    start()
    runner.step()
    os.kill(os.getpid(), signal.SIGKILL)


def daemon_stops_in_a_run():
    """As another Blender's would. The reference is a file, which a daemon does not keep."""
    bpy.ops.parity.start()
    chosen, saved = scene.parity, f"{bpy.app.tempdir}/ref.parity"
    subprocess.run([bundle / "bin/parityctl", "save", "job", saved], check=True)
    chosen.job, chosen.question, chosen.ref, chosen.batches = "test", "COMPARE", saved, 3
    start()
    runner.step()
    sys.modules[f"{module}.daemon"].stop()
    while runner.running:
        runner.step()
    assert not runner.error and runner.session.result.batches.test == 3, runner.error


def passes_of_two_frames():
    """Pushes job.0002 and job.0003, and judges them as furnaces."""
    chosen = scene.parity
    chosen.all_layers = chosen.all_frames = chosen.as_shipped = True
    chosen.question, chosen.batches = "FURNACE", 20
    scene.frame_start, scene.frame_end, scene.cycles.samples = 2, 3, 3
    scene.view_layers[0].use_pass_normal = True
    before = snapshot()
    assert bpy.ops.parity.start() == {"FINISHED"}
    assert runner.report()[0][0] == "0 of 2 frames pass; fail: job.0002, job.0003"
    assert_restored(before)


def every_ending_restores():
    make_awkward(scene)
    scene.parity.batches = 50
    cube = bpy.data.objects["Cube"]
    endings = {
        "stop": (bpy.ops.parity.stop, ""),
        "save": (lambda: bpy.ops.wm.save_as_mainfile(filepath=f"{bpy.app.tempdir}/a.blend", copy=True), ""),
        "move": (lambda: setattr(cube, "location", (0, 0, 1)), "the scene changed"),
        "paint": (lambda: cube.active_material.node_tree.links.clear(), "the scene changed"),
    }
    before = snapshot()
    for name, (end, error) in endings.items():
        start()
        runner.step()
        cube.select_set(not cube.select_get())
        runner.step()
        assert runner.running, (name, runner.error)
        end()
        runner.step()
        assert not runner.running and runner.session.pushed == 2, name
        assert error in runner.error and bool(error) == bool(runner.error), (name, runner.error)
        assert_restored(before, name)
    for owner, name in ((scene.cycles, "max_bounces"), (scene.render, "fps"), (scene, "frame_current")):
        start()
        runner.step()
        setattr(owner, name, getattr(owner, name) + 1)
        runner.step()
        assert "the scene changed" in runner.error and runner.session.pushed == 1, name
    scene.render.resolution_percentage = 50
    before = snapshot()
    start()
    runner.step()
    assert "48x32" in runner.error and not runner.running and snapshot() == before


globals()[check]()
