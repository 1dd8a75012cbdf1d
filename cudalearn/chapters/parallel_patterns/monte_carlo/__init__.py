"""Lesson 8.7: random numbers."""
