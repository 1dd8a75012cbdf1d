"""Machine code: LLVM's compiler, and a small subset of Python that translates to it.

The engine's scheduler and checks are written in that subset. Numba could compile them, but would
keep a first launch waiting for many seconds.
"""
