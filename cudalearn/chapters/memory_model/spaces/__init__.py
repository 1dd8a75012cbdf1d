"""Lessons 4.0 and 4.1: locality and the memory spaces."""
