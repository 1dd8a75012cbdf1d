"""Lessons 7.5 and 7.6: kernels that never start, or break no rule and are still wrong."""
