"""Lessons 6.0 and 6.1: streams, events and waiting."""
