"""Lesson 4.5: managed memory."""
