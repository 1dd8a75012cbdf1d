"""Lesson 8.2: prefix sums."""
