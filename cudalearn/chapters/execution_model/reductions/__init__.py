"""Lessons 3.4 and 3.5: the reduction ladder."""
