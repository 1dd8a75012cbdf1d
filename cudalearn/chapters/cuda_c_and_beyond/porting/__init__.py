"""Chapter 9: the same kernels in CUDA C and in Numba."""
