"""Lesson 4.2: pageable, pinned and mapped memory."""
