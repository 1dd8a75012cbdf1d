"""Lesson 0.0: a first kernel, and a first mistake."""
