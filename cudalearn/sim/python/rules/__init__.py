"""What a kernel may call, index and iterate: for each, its type and how it is simulated.

Anything without a rule is refused, so together the rules are the table of what CUDA supports.
tests/sim/language holds that table to the real compiler.
"""

from cudalearn.sim.python.rules import (  # noqa: F401  (importing registers the rules)
    array_functions,
    bfloat16,
    device,
    indexing,
    iteration,
    libdevice,
    maths,
    operators,
    python_builtins,
    synchronisation,
)
