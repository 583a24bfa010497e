"""Gets a render's pixels. Render Result shows none to Python, so they go through a float EXR."""

from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from .settings import Scene


def render_frame(scene: Scene) -> NDArray[np.float32]:
    """Renders the scene as it is set, and returns (height, width, 4), top row first."""
    if "FINISHED" not in bpy.ops.render.render(scene=scene.name):
        raise RuntimeError("Blender cancelled the render")
    path = Path(bpy.app.tempdir, "parity-batch.exr")
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(path), scene=scene)
    image = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data = True
        width, height = image.size
        pixels = np.empty((height, width, 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.images.remove(image)
        path.unlink()
    return pixels[::-1]
