"""For use inside Blender."""

import bpy


def set_output(scene, media_type, file_format):
    output = scene.render.image_settings
    if hasattr(output, "media_type"):
        output.media_type = media_type
    output.file_format = file_format
    return output


def add_blank_compositor(scene):
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        scene.node_tree.links.clear()
    else:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Blank", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        tree.nodes.new("NodeGroupOutput")


def make_awkward(scene):
    """All that would change the pixels or the seeds, if a run left it on."""
    cycles, render = scene.cycles, scene.render
    render.engine = "BLENDER_WORKBENCH"
    cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_animated_seed = True
    cycles.time_limit, cycles.sample_clamp_indirect, cycles.caustics_reflective = 0.001, 0.01, False
    cycles.sample_offset = 64
    for name in ("use_sample_subset", "use_pixel_jitter"):
        if hasattr(cycles, name):
            setattr(cycles, name, True)

    # Animated in each of three ways: by a strip, by keyframes and by a driver.
    scene.keyframe_insert("cycles.seed")
    animation = scene.animation_data
    animation.nla_tracks.new().strips.new("Seed", 1, animation.action)
    animation.action = None
    scene.keyframe_insert("cycles.samples")
    cycles.driver_add("sample_clamp_direct").driver.expression = "frame / 100"

    scene.view_layers[0].samples = 3
    scene.view_layers.new("Second").use_solid = False
    scene.view_settings.exposure, scene.view_settings.gamma = 2, 2
    render.use_stamp = render.film_transparent = True
    add_blank_compositor(scene)
    set_output(scene, "VIDEO", "FFMPEG")
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.gopsize = "WEBM", "WEBM", 7
    render.image_settings.color_mode = "RGBA"  # which the default codec lacks
    bpy.context.view_layer.update()
