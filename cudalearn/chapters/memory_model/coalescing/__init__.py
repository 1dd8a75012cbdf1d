"""Lesson 4.3: alignment, strides, layouts and wide loads."""
