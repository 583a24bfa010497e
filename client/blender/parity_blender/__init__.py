"""Streams Cycles batches to parityd. session.py is the core; panel.py and headless.py drive it."""

import sys
from pathlib import Path

bl_info = {
    "name": "parity",
    "description": "Tells whether two renders converge to the same picture, while they render",
    "version": (0, 1, 0),
    "blender": (3, 4, 0),
    "location": "Properties > Render > Parity",
    "category": "Render",
}

# The parity package is inside the zip, and next door in the project's checkout.
_HERE = Path(__file__).resolve().parent
_MODULES = _HERE / "modules" if (_HERE / "modules").is_dir() else _HERE.parent.parent / "python"
if str(_MODULES) not in sys.path:
    sys.path.insert(0, str(_MODULES))


def register() -> None:
    from . import panel

    panel.register()


def unregister() -> None:
    from . import panel

    panel.unregister()
