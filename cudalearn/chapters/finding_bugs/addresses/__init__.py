"""Lessons 7.1 and 7.2: addresses that are outside, misaligned or unwritten."""
