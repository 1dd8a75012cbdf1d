"""Chapter 0: a first kernel, and a first mistake."""

from cudalearn.chapters.getting_started.doubling.kernels import double, double_unguarded

__all__ = ["double", "double_unguarded"]

TOPICS = ("doubling",)
