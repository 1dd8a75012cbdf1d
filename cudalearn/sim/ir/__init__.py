"""Kernels as named, typed operations on numbers. It knows no source language and no engine."""
