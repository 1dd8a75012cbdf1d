"""Lesson 1.1: hello world."""
