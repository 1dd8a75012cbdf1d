"""Lesson 3.3: the shape of a block."""
