"""From a Python function to a `Program`. Only this package uses `numba.core`."""

from cudalearn.sim.frontend.compiler import argument_type, compile_kernel, parameters_for
from cudalearn.sim.frontend.functions import is_signature, parse_signature

__all__ = ["argument_type", "compile_kernel", "is_signature", "parameters_for", "parse_signature"]
