"""Lesson 2.1: guards, grid-stride loops, device functions and types."""
