"""Lesson 5.4: tiled transposes."""
