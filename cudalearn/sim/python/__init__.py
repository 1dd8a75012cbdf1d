"""The front end for Python: from a function to a `Program`. Only it uses `numba.core`."""

from cudalearn.sim.python.compiler import argument_type, compile_kernel, parameters_for
from cudalearn.sim.python.functions import is_signature, parse_signature

__all__ = ["argument_type", "compile_kernel", "is_signature", "parameters_for", "parse_signature"]
