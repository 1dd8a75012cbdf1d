"""The simulator: runs `numba.cuda` kernels on the CPU, counting and checking as it goes."""
