"""Chapter 2: indices, guards, types, timing, matrices and the device's own figures."""

from cudalearn.backend.peaks import cores_per_sm, peak_bandwidth, peak_flops
from cudalearn.chapters.programming_model.elementwise.kernels import (
    add_grid_stride,
    distances,
    length,
    logistic_float32,
    logistic_float64,
    sines,
)
from cudalearn.chapters.programming_model.launches.kernels import add, add_on_gpu, who_am_i
from cudalearn.chapters.programming_model.matrices.kernels import (
    add_matrices_1d_1d,
    add_matrices_2d_1d,
    add_matrices_2d_2d,
    add_matrices_swapped,
)
from cudalearn.chapters.programming_model.timing.kernels import make_multiply_adds

__all__ = [
    "add",
    "add_grid_stride",
    "add_matrices_1d_1d",
    "add_matrices_2d_1d",
    "add_matrices_2d_2d",
    "add_matrices_swapped",
    "add_on_gpu",
    "cores_per_sm",
    "distances",
    "length",
    "logistic_float32",
    "logistic_float64",
    "make_multiply_adds",
    "peak_bandwidth",
    "peak_flops",
    "sines",
    "who_am_i",
]

TOPICS = ("launches", "elementwise", "timing", "matrices")
