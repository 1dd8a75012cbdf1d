"""The front end for Python: from a function to a `Program`. Only it uses `numba.core`."""

from cudalearn.sim.python.compiler import argument_type, compile_kernel, parameters_for, result_type
from cudalearn.sim.python.functions import is_signature, parse_signature
from cudalearn.sim.python.kinds import BFLOAT16, dtype_of

__all__ = [
    "BFLOAT16",
    "argument_type",
    "compile_kernel",
    "dtype_of",
    "is_signature",
    "parameters_for",
    "parse_signature",
    "result_type",
]
