"""Lesson 8.9: the matrix product, and jobs with its shape."""
