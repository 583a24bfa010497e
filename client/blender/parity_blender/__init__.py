"""Streams Cycles batches to parityd. session.py is the core; panel.py and headless.py drive it."""

from pathlib import Path

# For Blender before 4.2. Later ones read blender_manifest.toml.
bl_info = {
    "name": "parity",
    "description": "Tells whether two renders converge to the same picture, while they render",
    "version": (0, 1, 0),
    "blender": (3, 4, 0),
    "location": "Properties > Render > Parity",
    "category": "Render",
}

# The parity package is in modules/, or next door in the project's checkout. It is imported as a part of this
# one, since an extension must leave sys.path alone, and another version may be installed.
_HERE = Path(__file__).resolve().parent
__path__.append(str(_HERE / "modules" if (_HERE / "modules").is_dir() else _HERE.parent.parent / "python"))


def register() -> None:
    from . import panel

    panel.register()


def unregister() -> None:
    from . import daemon, panel

    panel.unregister()
    daemon.stop()
