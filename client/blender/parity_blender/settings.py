"""The scene's settings: which of them mislead a comparison, and changing them for a while."""

import contextlib
import operator
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

import bpy

Scene = Any  # bpy has no type stubs


ADAPTIVE = "cycles.use_adaptive_sampling"
SUBSET = "cycles.use_sample_subset"
SIMPLIFY = "render.use_simplify"


class Hazard(NamedTuple):
    path: str  # from the scene
    label: str  # as Blender shows it
    harmless: float | bool
    effect: str
    always_off: bool = False  # else it is the user's to keep: its effect may be what they are measuring
    switch: str | None = None  # a setting without which it does nothing, in a Blender that has that


# Here and below, a setting that this Blender lacks is passed over.
HAZARDS = (
    Hazard("cycles.use_denoising", "Denoise", False, "biases the picture and hides its noise", True),
    Hazard(ADAPTIVE, "Adaptive sampling", False, "biases the picture", True),
    Hazard("cycles.time_limit", "Time Limit", 0, "makes the sample count unknown", True),
    Hazard(SUBSET, "Sample Subset", False, "leaves out samples, or all of them", True),
    Hazard("cycles.sample_offset", "Sample Offset", 0, "is for one part of a longer render", True, SUBSET),
    Hazard("cycles.use_pixel_jitter", "Pixel Jitter", False, "samples just one point of a pixel", True),
    Hazard("cycles.sample_clamp_direct", "Clamp Direct Light", 0, "darkens the picture"),
    Hazard("cycles.sample_clamp_indirect", "Clamp Indirect Light", 0, "darkens the picture"),
    Hazard("cycles.blur_glossy", "Filter Glossy", 0, "blurs caustics"),
    Hazard("cycles.light_sampling_threshold", "Light Threshold", 0, "can bias dim lights"),
    Hazard("cycles.caustics_reflective", "Reflective Caustics off", True, "loses light"),
    Hazard("cycles.caustics_refractive", "Refractive Caustics off", True, "loses light"),
    Hazard("cycles.use_fast_gi", "Fast GI Approximation", False, "biases indirect light"),
    Hazard("cycles.scrambling_distance", "Scrambling Distance", 1, "couples pixels"),
    Hazard("cycles.auto_scrambling_distance", "Automatic Scrambling Distance", False, "couples pixels"),
    Hazard("cycles.volume_biased", "Biased volume rendering", False, "biases volumes"),
    Hazard("cycles.use_camera_cull", "Camera Culling", False, "loses light and shadows", switch=SIMPLIFY),
    Hazard("cycles.use_distance_cull", "Distance Culling", False, "loses objects", switch=SIMPLIFY),
)

# Cycles' own linear pixels.
RAW_RENDER = {
    "cycles.use_animated_seed": False,
    "cycles.use_layer_samples": "IGNORE",
    "render.use_compositing": False,
    "render.use_sequencer": False,
    "render.use_stamp": False,
    "render.use_multiview": False,
    "render.use_freestyle": False,
    "render.use_single_layer": False,
}


def _lossless_output(scene: Scene, multilayer: bool) -> dict[str, object]:
    """Each limits those after it. Blender resets those that are None when the format changes."""
    video = [key.identifier for key in scene.render.ffmpeg.bl_rna.properties if not key.is_readonly]
    return {
        "render.image_settings.media_type": "MULTI_LAYER_IMAGE" if multilayer else "IMAGE",
        "render.image_settings.file_format": "OPEN_EXR_MULTILAYER" if multilayer else "OPEN_EXR",
        **{f"render.ffmpeg.{name}": None for name in video},
        "render.image_settings.color_mode": "RGBA",
        "render.image_settings.color_depth": "32",
        "render.image_settings.exr_codec": "NONE",
        "render.image_settings.use_exr_interleave": True,
        "render.image_settings.use_preview": False,
        "render.image_settings.color_management": "FOLLOW_SCENE",
        "render.image_settings.linear_colorspace_settings.name": None,
    }


def _value(scene: Scene, path: str, absent: object = None) -> object:
    owner, _, name = path.rpartition(".")
    return getattr(operator.attrgetter(owner)(scene), name, absent)


def _is_in_force(scene: Scene, hazard: Hazard) -> bool:
    switched_on = hazard.switch is None or bool(_value(scene, hazard.switch, True))
    return switched_on and _value(scene, hazard.path, hazard.harmless) != hazard.harmless


def _keyed(action: Any) -> list[Any]:
    if not action:
        return []
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags for curve in bag.fcurves]


def _keyed_in(strips: Any) -> list[Any]:
    return [curve for strip in strips for curve in _keyed(strip.action) + _keyed_in(strip.strips)]


def _curves(scene: Scene, paths: Container[str]) -> list[Any]:
    """The live drivers and keyframes of these settings, which Blender would apply over any value of ours."""
    animation = scene.animation_data
    if not animation:
        return []
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    curves = [*animation.drivers, *_keyed(animation.action), *_keyed_in(strips)]
    return [curve for curve in curves if curve.data_path in paths and not curve.mute]


def _has_compositor(scene: Scene) -> bool:
    return bool(scene.use_nodes if bpy.app.version < (5, 0) else scene.compositing_node_group)


def rendered_layer(scene: Scene) -> Any:
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])


def own_samples(scene: Scene) -> int:
    """The most that a render of the scene takes for a pixel."""
    of_scene, of_layer = int(scene.cycles.samples), int(rendered_layer(scene).samples)
    if not of_layer or scene.cycles.use_layer_samples == "IGNORE":
        return of_scene
    return min(of_layer, of_scene) if scene.cycles.use_layer_samples == "BOUNDED" else of_layer


def _is_turned_off(hazard: Hazard, unbiased: bool, as_shipped: bool) -> bool:
    return unbiased or (hazard.always_off and not (as_shipped and hazard.path == ADAPTIVE))


def warnings(scene: Scene, unbiased: bool, as_shipped: bool = False) -> list[str]:
    found = []
    if scene.render.engine != "CYCLES":
        found.append(f"The engine is {scene.render.engine}; batches use Cycles")
    for hazard in HAZARDS:
        if not unbiased and _is_in_force(scene, hazard):
            remedy = "; it is off for the batches" if _is_turned_off(hazard, unbiased, as_shipped) else ""
            found.append(f"{hazard.label} {hazard.effect}{remedy}")
    if scene.render.use_border and not scene.render.use_crop_to_border:
        found.append("Render Region leaves the rest of the picture black, so nothing there can differ")
    if _curves(scene, ["cycles.seed"]):
        found.append("The seed is animated, which would make all batches equal; they get their own")
    if scene.render.use_compositing and _has_compositor(scene):
        found.append("Batches are taken before the compositor")
    if sum(layer.use for layer in scene.view_layers) > 1:
        found.append(f"Only the view layer '{rendered_layer(scene).name}' is pushed")
    return found


@contextlib.contextmanager
def changed(scene: Scene, values: Mapping[str, object]) -> Iterator[None]:
    """Sets each path to its value unless that is None, and afterwards puts everything back."""

    def assign(settings: Mapping[str, object]) -> None:
        for path, value in settings.items():
            owner, _, name = path.rpartition(".")
            # A choice reads as empty when the format does not offer it.
            if value not in (None, "") and _value(scene, path, value) != value:
                setattr(operator.attrgetter(owner)(scene), name, value)

    # All are read first, and restored in the same order, because setting one can alter the next.
    before = {path: _value(scene, path) for path in values}
    with contextlib.ExitStack() as undo:
        undo.callback(assign, before)
        for curve in _curves(scene, values):
            undo.callback(setattr, curve, "mute", False)
            curve.mute = True
        assign(values)
        yield


@contextlib.contextmanager
def set_for_batch(
    scene: Scene, seed: int, spp: int, unbiased: bool, as_shipped: bool, multilayer: bool
) -> Iterator[None]:
    off = {hazard.path: hazard.harmless for hazard in HAZARDS if _is_turned_off(hazard, unbiased, as_shipped)}
    output = RAW_RENDER | _lossless_output(scene, multilayer)
    chosen = rendered_layer(scene)
    with contextlib.ExitStack() as undo:
        undo.enter_context(changed(scene, {**output, **off, "cycles.seed": seed, "cycles.samples": spp}))
        for layer in scene.view_layers:
            if layer.use != (layer == chosen):
                undo.callback(setattr, layer, "use", layer.use)
                layer.use = layer == chosen
        yield
