"""Lessons 3.1 and 3.2: warps and divergence."""
