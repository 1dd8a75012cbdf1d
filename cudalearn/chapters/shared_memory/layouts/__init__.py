"""Lesson 5.2: padding and swizzling."""
