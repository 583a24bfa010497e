"""Uses the add-on from inside Blender: -P addon_checks.py -- ZIP CHECK. An assertion fails the process."""

import sys
from pathlib import Path

import bpy

archive, check = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.preferences.addon_install(filepath=archive)
bpy.ops.preferences.addon_enable(module="parity_blender")
panel = sys.modules["parity_blender.panel"]
runner, scene = panel.RUNNER, bpy.context.scene
scene.parity.job, scene.parity.batches, scene.parity.spp = "job", 2, 1


def snapshot():
    """Every plain setting of the scene's renderer, not only those that the add-on is known to change."""
    owners = [scene, scene.cycles, scene.render, scene.render.image_settings, *scene.view_layers]
    owners += scene.animation_data.drivers if scene.animation_data else []
    values = {
        (number, key.identifier): repr(getattr(owner, key.identifier))
        for number, owner in enumerate(owners)
        for key in owner.bl_rna.properties
        if key.type in ("BOOLEAN", "INT", "FLOAT", "STRING", "ENUM") and not key.is_readonly
    }
    handlers = [len(getattr(bpy.app.handlers, name)) for name in ("save_pre", "depsgraph_update_post")]
    return values, handlers, [image.name for image in bpy.data.images if image.type != "RENDER_RESULT"]


def start():
    runner.start(scene, lambda: panel.plan_from(scene.parity))


def make_awkward():
    """All that would change the pixels or the seeds, if the add-on left it on."""
    cycles, render = scene.cycles, scene.render
    render.engine = "BLENDER_EEVEE"
    cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_animated_seed = True
    cycles.time_limit, cycles.sample_clamp_indirect, cycles.caustics_reflective = 0.001, 0.01, False
    cycles.driver_add("seed").driver.expression = "frame"
    scene.view_layers[0].samples = 3
    scene.view_layers.new("Second").use_solid = False
    scene.view_settings.exposure, scene.view_settings.gamma = 2, 2
    render.use_stamp = render.film_transparent = scene.use_nodes = True
    scene.node_tree.links.clear()
    render.image_settings.file_format, render.image_settings.color_mode = "JPEG", "BW"
    bpy.context.view_layer.update()


def installs_and_judges():
    scene.parity.question, scene.parity.expected, scene.parity.batches = "FURNACE", 1, 50
    assert bpy.ops.parity.start() == {"FINISHED"}
    assert runner.session.pushed < 50 and runner.report()[1][0].startswith("FAIL")
    installed = Path(panel.__file__).parent
    assert str(installed / "modules/parity/libparity.so.0") in Path("/proc/self/maps").read_text()
    bpy.ops.preferences.addon_disable(module="parity_blender")
    assert not hasattr(scene, "parity")


def awkward_scene():
    """Pushes `job` from the clean scene and `awkward` from the other, on the same seeds."""
    scene.parity.paired = scene.parity.unbiased = True
    bpy.ops.parity.start()
    make_awkward()
    scene.parity.job = "awkward"
    before = snapshot()
    bpy.ops.parity.start()
    assert snapshot() == before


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
    assert snapshot() == before


def every_ending_restores():
    make_awkward()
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
        assert snapshot() == before, name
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
