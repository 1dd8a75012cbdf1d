"""Functions that loop over arrays, written as device code and inlined into kernels.

Their accesses are counted and checked on the line that calls them. Each accumulates in the order
and the type that the real compiler uses.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np


def fill(array: Any, value: Any) -> None:
    for index in np.ndindex(array.shape):
        array[index] = value


def copy_into(array: Any, source: Any) -> None:
    for index in np.ndindex(array.shape):
        array[index] = source[index]


def assign_each(array: Any, values: Any) -> None:
    if len(array) != len(values):
        raise ValueError("the tuple and the slice differ in length")
    for k in range(len(values)):
        array[k] = values[k]


def contains(array: Any, wanted: Any) -> bool:
    for value in array.flat:  # noqa: SIM110  (kernels have no `any`)
        if value == wanted:
            return True
    return False


def sum_from(values: Any, total: Any) -> Any:
    for value in values:
        total = total + value
    return total


def sum_from_zero(values: Any) -> Any:
    total = 0
    for value in values:
        total = total + value
    return total


def largest(values: Any) -> Any:
    rest = iter(values)
    best = next(rest)
    for value in rest:
        best = max(best, value)
    return best


def smallest(values: Any) -> Any:
    rest = iter(values)
    best = next(rest)
    for value in rest:
        best = min(best, value)
    return best


def total(array: Any, start: Any, skip_nan: Any) -> Any:
    for value in array.flat:
        if not skip_nan or value == value:
            start += value
    return start


def product(array: Any, start: Any, skip_nan: Any) -> Any:
    for value in array.flat:
        if not skip_nan or value == value:
            start *= value
    return start


def mean(array: Any, start: Any, skip_nan: Any) -> Any:
    count = 0
    for value in array.flat:
        if not skip_nan or value == value:
            start += value
            count += 1
    return start / count


def variance(array: Any, start: Any, skip_nan: Any) -> Any:
    centre = np.nanmean(array) if skip_nan else array.mean()
    squares, count = 0.0, 0
    for value in array.flat:
        if not skip_nan or value == value:
            squares += abs(value - centre) ** 2
            count += 1
    return squares / count


def deviation(array: Any, start: Any, skip_nan: Any) -> Any:
    return (np.nanvar(array) if skip_nan else array.var()) ** 0.5


def argmax(array: Any) -> int:
    best, place = array.flat[0], 0
    for k, value in enumerate(array.flat):
        if best == best and (value > best or value != value):
            best, place = value, k
    return place


def argmin(array: Any) -> int:
    best, place = array.flat[0], 0
    for k, value in enumerate(array.flat):
        if best == best and (value < best or value != value):
            best, place = value, k
    return place


def any_true(array: Any) -> bool:
    for value in array.flat:  # noqa: SIM110
        if value:
            return True
    return False


def all_true(array: Any) -> bool:
    for value in array.flat:  # noqa: SIM110
        if not value:
            return False
    return True


def count_nonzero(array: Any) -> int:
    count = 0
    for value in array.flat:
        count += value != 0
    return count


def search_left(array: Any, wanted: Any) -> int:
    low, high = 0, len(array)
    while low < high:
        middle = (low + high) // 2
        if array[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def search_right(array: Any, wanted: Any) -> int:
    low, high = 0, len(array)
    while low < high:
        middle = (low + high) // 2
        if array[middle] <= wanted:
            low = middle + 1
        else:
            high = middle
    return low


def only_item(array: Any) -> Any:
    if array.size != 1:
        raise ValueError("item() needs an array of size 1")
    return array.flat[0]


@cache
def ufunc_loop(ufunc: Any, are_arrays: tuple[bool, ...]) -> Callable[..., Any]:
    """A ufunc with an output array, for inputs that are each an array or a number."""
    first, second = are_arrays[0], are_arrays[-1]

    def unary(a: Any, out: Any) -> None:
        for index in np.ndindex(out.shape):
            out[index] = ufunc(a[index] if first else a)

    def binary(a: Any, b: Any, out: Any) -> None:
        for index in np.ndindex(out.shape):
            out[index] = ufunc(a[index] if first else a, b[index] if second else b)

    return unary if len(are_arrays) == 1 else binary
