"""The scheduler and the accesses, in the subset of Python that becomes machine code.

The machine runs a batch of blocks in lockstep, and stops whenever it has an `Event` for Python.
"""
