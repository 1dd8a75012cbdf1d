"""Lesson 1.0: ways to share out an array."""
