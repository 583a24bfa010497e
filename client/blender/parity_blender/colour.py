"""The working colour space of Cycles' pixels: the file's own since Blender 5, else that of $OCIO."""

import numpy as np
from mathutils import Color

ACES_WHITE = (0.32168, 0.33767)
# Blender's XYZ is adapted to D65, which moves the primaries that ACES states for its own white. So those two
# spaces are known by their primaries' values in ACES2065-1.
ACES_SPACES = (
    (((1, 0, 0), (0, 1, 0), (0, 0, 1)), (0.7347, 0.2653, 0, 1, 0.0001, -0.077)),
    (
        ((0.6955, 0.0448, -0.0055), (0.1407, 0.8597, 0.004), (0.1639, 0.0955, 1.0015)),
        (0.713, 0.293, 0.165, 0.83, 0.128, 0.044),
    ),
)
ROUNDING = 1e-3


def chromaticities() -> list[float]:
    """x and y of red, green, blue and white."""
    primaries = [Color(row) for row in np.eye(3)]
    in_aces = [primary.from_scene_linear_to_aces()[:] for primary in primaries]
    for values, stated in ACES_SPACES:
        if np.allclose(in_aces, values, atol=ROUNDING):
            return [*stated, *ACES_WHITE]
    points = [colour.from_scene_linear_to_xyz_d65() for colour in (*primaries, Color((1, 1, 1)))]
    return [xyz[axis] / sum(xyz) for xyz in points for axis in (0, 1)]
