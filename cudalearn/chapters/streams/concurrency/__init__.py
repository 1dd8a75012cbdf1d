"""Lesson 6.2: kernels side by side."""
