"""Lessons 2.3 and 2.4: matrices, and launches that fit the device's limits."""
