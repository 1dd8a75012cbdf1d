"""Runs a `Program` for every thread of a launch, many thousands of threads at a time."""
