"""Lesson 2.2: clocks, peaks and the roofline."""
