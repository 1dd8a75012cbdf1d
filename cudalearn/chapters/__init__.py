"""The kernels of each chapter, in a module named as its notebook is, less the number."""

from typing import Any

Array = Any
"""An array on the device, or a NumPy array that the launch copies there."""
