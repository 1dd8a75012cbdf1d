"""Lesson 5.6: shuffles and votes."""
