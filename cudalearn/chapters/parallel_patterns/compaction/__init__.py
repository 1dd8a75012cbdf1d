"""Lesson 8.3: stream compaction."""
