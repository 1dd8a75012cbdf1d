"""Lesson 8.4: binary search."""
