"""Renders a scene in Cycles batches and pushes them to parityd.

blender -b scene.blend -P push_batches.py -- --job NAME --batches 16 --spp 8
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent))

from parity_blender import headless  # noqa: E402

headless.main()
