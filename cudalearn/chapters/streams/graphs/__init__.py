"""Lesson 6.5: launch overhead and graphs."""
