"""Gets a render's pixels. Render Result shows none to Python, so they go through a float EXR."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from . import passes
from .settings import Scene


@contextlib.contextmanager
def _rendered_file(scene: Scene) -> Iterator[Path]:
    if "FINISHED" not in bpy.ops.render.render(scene=scene.name):
        raise RuntimeError("Blender cancelled the render")
    path = Path(bpy.app.tempdir, "parity-batch.exr")
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(path), scene=scene)
    try:
        yield path
    finally:
        path.unlink()


def render_passes(scene: Scene) -> dict[str, passes.Pass]:
    """Renders a scene that is set to write multilayer files."""
    with _rendered_file(scene) as path:
        return passes.read(path.read_bytes())


def render_frame(scene: Scene) -> NDArray[np.float32]:
    """Renders the scene as it is set, and returns (height, width, 4), top row first."""
    with _rendered_file(scene) as path, contextlib.ExitStack() as undo:
        image = bpy.data.images.load(str(path))
        undo.callback(bpy.data.images.remove, image)
        image.colorspace_settings.is_data = True
        width, height = image.size
        pixels = np.empty((height, width, 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    return pixels[::-1]
