# The package is parity_blender.parity when it runs; see __init__.py.
from parity import *  # noqa: F403
from parity import _library as _library
