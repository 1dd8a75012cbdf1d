"""Lesson 8.8: softmax."""
