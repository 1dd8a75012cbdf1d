"""Chapter 1: two ways to share out an array, and hello world."""

from cudalearn.chapters.parallel_computing.partitions.kernels import square_by_block, square_cyclic
from cudalearn.chapters.parallel_computing.printing.kernels import hello

__all__ = ["hello", "square_by_block", "square_cyclic"]

TOPICS = ("partitions", "printing")
