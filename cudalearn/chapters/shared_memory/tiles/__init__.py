"""Lessons 5.0 and 5.1: tiles, banks, barriers and fences."""
