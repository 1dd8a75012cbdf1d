"""Lesson 6.3: copies beside kernels."""
