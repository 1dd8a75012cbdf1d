"""Reads `__cuda_array_interface__`, by which libraries describe their arrays to each other."""

from typing import Any

import numpy as np

from cudalearn.sim.allocation import contiguous_strides

_NAME = "__cuda_array_interface__"


def has_interface(value: Any) -> bool:
    """It is not asked for, since a library may raise an error or wait for its GPU."""
    return hasattr(type(value), _NAME) or (
        not isinstance(value, type) and _NAME in getattr(value, "__dict__", ())
    )


def layout_of(array: Any) -> tuple[int, tuple[int, ...], tuple[int, ...], np.dtype[Any]]:
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise NotImplementedError("A kernel cannot take a masked array.")
    is_record = interface["typestr"][1] == "V"
    dtype = np.dtype(
        getattr(array, "dtype", interface.get("descr")) if is_record else interface["typestr"]
    )
    shape = tuple(interface["shape"])
    strides = interface.get("strides") or contiguous_strides(shape, dtype.itemsize)
    return interface["data"][0], shape, tuple(strides), dtype
