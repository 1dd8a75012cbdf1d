"""Lesson 3.6: dynamic parallelism, relaunching and grid barriers."""
