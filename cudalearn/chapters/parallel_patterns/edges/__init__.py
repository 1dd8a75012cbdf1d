"""Lesson 8.5: windows on an image."""
