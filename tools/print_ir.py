"""Print the simulator's IR of a kernel: `python -m tools.print_ir MODULE:KERNEL SIGNATURE`."""

import pkgutil
import sys

from cudalearn.sim import python
from cudalearn.sim.ir.printing import listing

if __name__ == "__main__":
    name, signature = sys.argv[1:]
    parameters, _ = python.parse_signature(signature)
    print(listing(python.compile_kernel(pkgutil.resolve_name(name), parameters)))
