"""A Cornell box for Cycles, in variants that each change one thing. It runs inside Blender:

    blender -b --factory-startup -P cornell.py -- OUT VARIANT... [--batches N]

Each variant is saved as OUT/VARIANT.blend, with every source of bias off. With --batches it is also rendered
to OUT/VARIANT/NNN.exr, and batch NNN has the same seed in every variant.
"""

import argparse
import math
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import bpy

WIDTH, HEIGHT, SPP, BOUNCES = 96, 64, 16, 6
GREY, RED, GREEN = (0.73, 0.73, 0.73), (0.65, 0.05, 0.05), (0.12, 0.45, 0.15)
LIGHT_HALF_WIDTH = 0.35


@dataclass(frozen=True)
class Variant:
    pattern: str = "PROGRESSIVE_MULTI_JITTER"
    sample_light: bool = True
    light_scale: float = 1.0
    cube_albedo_scale: float = 1.0


VARIANTS = {
    "baseline": Variant(),
    # These converge to the baseline's picture.
    "sobol": Variant(pattern="SOBOL"),
    "no_light_sampling": Variant(sample_light=False),
    # These do not.
    "light_10x": Variant(light_scale=10),
    "light_1pct": Variant(light_scale=1.01),
    "light_0.3pct": Variant(light_scale=1.003),
    "albedo_5pct": Variant(cube_albedo_scale=1.05),
}


def material(node_type, colour):
    made = bpy.data.materials.new(node_type)
    made.use_nodes = True
    nodes = made.node_tree.nodes
    nodes.clear()
    shader = nodes.new(node_type)
    shader.inputs["Color"].default_value = (*colour, 1.0)
    made.node_tree.links.new(shader.outputs[0], nodes.new("ShaderNodeOutputMaterial").inputs["Surface"])
    return made, shader


def diffuse(colour):
    return material("ShaderNodeBsdfDiffuse", colour)[0]


def one_sided_emission(strength):
    made, shader = material("ShaderNodeEmission", (1.0, 1.0, 1.0))
    nodes, links = made.node_tree.nodes, made.node_tree.links
    gate = nodes.new("ShaderNodeMath")  # strength - backfacing * strength
    gate.operation = "MULTIPLY_ADD"
    gate.inputs[1].default_value, gate.inputs[2].default_value = -strength, strength
    links.new(nodes.new("ShaderNodeNewGeometry").outputs["Backfacing"], gate.inputs[0])
    links.new(gate.outputs[0], shader.inputs["Strength"])
    return made


def add_quad(corners, surface):
    mesh = bpy.data.meshes.new("Quad")
    mesh.from_pydata(corners, [], [(0, 1, 2, 3)])
    mesh.materials.append(surface)
    quad = bpy.data.objects.new("Quad", mesh)
    bpy.context.scene.collection.objects.link(quad)
    return quad


def add_block(centre, size, degrees, colour):
    bpy.ops.mesh.primitive_cube_add(size=1.0, location=centre, rotation=(0, 0, math.radians(degrees)))
    bpy.context.object.scale = size
    bpy.context.object.data.materials.append(diffuse(colour))


def build(variant):
    for z in (0, 2):
        add_quad([(-1.5, -1, z), (1.5, -1, z), (1.5, 1, z), (-1.5, 1, z)], diffuse(GREY))
    add_quad([(-1.5, 1, 0), (1.5, 1, 0), (1.5, 1, 2), (-1.5, 1, 2)], diffuse(GREY))
    for x, colour in ((-1.5, RED), (1.5, GREEN)):
        add_quad([(x, -1, 0), (x, 1, 0), (x, 1, 2), (x, -1, 2)], diffuse(colour))

    # Any ray can hit a mesh light, so it converges to the same picture without light sampling. The camera
    # cannot see it: its noise-free pixels would give a change of strength away at once.
    r = LIGHT_HALF_WIDTH
    emission = one_sided_emission(2.5 * variant.light_scale / r**2)
    emission.cycles.sample_as_light = variant.sample_light
    add_quad([(-r, -r, 1.98), (-r, r, 1.98), (r, r, 1.98), (r, -r, 1.98)], emission).visible_camera = False

    add_block((-0.1, -0.65, 0.101), (0.2, 0.2, 0.2), 30, [0.6 * variant.cube_albedo_scale] * 3)
    add_block((-0.6, 0.35, 0.601), (0.6, 0.6, 1.2), 18, GREY)
    add_block((0.65, -0.2, 0.301), (0.6, 0.6, 0.6), -17, GREY)
    bpy.ops.object.camera_add(location=(0, -4.3, 1), rotation=(math.pi / 2, 0, 0))
    bpy.context.object.data.lens = 40
    bpy.context.scene.camera = bpy.context.object


def configure(scene, variant):
    render, cycles = scene.render, scene.cycles
    render.engine = "CYCLES"
    render.resolution_x, render.resolution_y, render.resolution_percentage = WIDTH, HEIGHT, 100
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.light_sampling_threshold = cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    cycles.sampling_pattern = variant.pattern
    cycles.pixel_filter_type, cycles.filter_width = "BLACKMAN_HARRIS", 1.5
    cycles.max_bounces = cycles.diffuse_bounces = BOUNCES


def render_files(scene, folder, batches):
    scene.cycles.samples = SPP
    scene.render.use_persistent_data = True
    output = scene.render.image_settings
    output.file_format, output.color_mode, output.color_depth = "OPEN_EXR", "RGB", "32"
    for batch in range(batches):
        scene.cycles.seed = zlib.crc32(f"cornell/{batch}".encode()) >> 1
        scene.render.filepath = str(folder / f"{batch:03d}.exr")
        bpy.ops.render.render(write_still=True)


def main():
    parser = argparse.ArgumentParser(prog="cornell.py")
    parser.add_argument("out", type=lambda path: Path(path).resolve())
    parser.add_argument("variants", nargs="+", choices=VARIANTS)
    parser.add_argument("--batches", type=int, default=0)
    args = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :])
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.variants:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        build(VARIANTS[name])
        configure(bpy.context.scene, VARIANTS[name])
        bpy.ops.wm.save_as_mainfile(filepath=str(args.out / f"{name}.blend"))
        render_files(bpy.context.scene, args.out / name, args.batches)


if __name__ == "__main__":
    main()
