"""Kernels that test `estimate`. The model was settled without their times."""
