"""Lesson 5.3: reductions in shared memory, and on to the top rung."""
