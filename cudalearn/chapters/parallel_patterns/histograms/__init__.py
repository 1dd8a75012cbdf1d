"""Lesson 8.1: atomics and privatisation."""
