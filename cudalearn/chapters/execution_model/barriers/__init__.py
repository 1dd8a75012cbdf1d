"""Lesson 3.2: barriers."""
