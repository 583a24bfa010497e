"""Renders a scene in Cycles batches and pushes them to parityd.

blender -b scene.blend -P push_batches.py -- --job NAME --batches 16 --spp 8
"""

import sys
from pathlib import Path

# This script is beside the package, or in the installed add-on, inside it.
HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent if (HERE / "headless.py").exists() else HERE))

from parity_blender import headless  # noqa: E402

headless.main()
