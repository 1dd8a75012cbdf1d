"""Lesson 6.4: the host beside the GPU."""
