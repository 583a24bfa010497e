"""Gets a render's pixels. Render Result shows none to Python, so they go through a float EXR."""

from pathlib import Path

import bpy

from . import passes
from .settings import Scene


def render(scene: Scene) -> dict[str, passes.Pixels]:
    """Renders a scene that is set for a batch, and returns each channel by its name in the file."""
    if "FINISHED" not in bpy.ops.render.render(scene=scene.name):
        raise RuntimeError("Blender cancelled the render")
    path = Path(bpy.app.tempdir, "parity-batch.exr")
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(path), scene=scene)
    try:
        return passes.read_channels(path.read_bytes())
    finally:
        path.unlink()
