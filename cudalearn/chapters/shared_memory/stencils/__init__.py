"""Lesson 5.5: halos and constant memory."""
