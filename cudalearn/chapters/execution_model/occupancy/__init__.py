"""Lesson 3.2: occupancy and latency hiding."""
