"""Lesson 7.4: barriers, masks and loops that can hang."""
