"""A package for each chapter, named as its notebook is less the number, which gives its kernels.

Inside it, each topic has a folder with all that belongs to it. `cudalearn.topics` finds them.
"""

from typing import Any

Array = Any
"""An array on the device, or a NumPy array that the launch copies there."""
