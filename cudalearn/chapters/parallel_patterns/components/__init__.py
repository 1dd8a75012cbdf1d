"""Lesson 8.6: connected components."""
