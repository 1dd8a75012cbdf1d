"""Lesson 2.0: allocate, copy, launch and copy back."""
