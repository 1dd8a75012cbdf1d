"""Lesson 4.4: the transpose between its bounds."""
