"""Arrays inside a kernel. A view is the tuple (array, offset, shape, strides, stray).

`array` numbers one of the launch's arrays and `offset` is in bytes. An element or a record is a
view with no axes. Indexing out of bounds is harmless until memory is touched, so it only sets
`stray`, which is otherwise 0, to the number of a note in `batch.strays`.
"""

from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import TYPE_CHECKING, Literal

import numpy as np

from cudalearn.sim.checks import bounds
from cudalearn.sim.engine.arithmetic import select
from cudalearn.sim.findings import Site
from cudalearn.sim.program import Value

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch

View = tuple[Value, Value, tuple[Value, ...], tuple[Value, ...], Value]
Step = Literal["signed", "literal", "unsigned", "unwrapped", "slice", "new axis", "whole"]
ZERO, ONE = np.int64(0), np.int64(1)
_FAR = np.int64(2**62)


@dataclass(frozen=True, slots=True)
class Subscript:
    """What stands between the brackets: each step, and its place in the index tuple."""

    site: Site
    steps: tuple[tuple[Step, int], ...]


def whole(array: int, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> View:
    return array, np.int64(offset), tuple(map(np.int64, shape)), tuple(map(np.int64, strides)), 0


def contiguous_strides(shape: tuple[Value, ...], itemsize: Value) -> tuple[Value, ...]:
    return tuple(reduce(mul, shape[axis + 1 :], itemsize) for axis in range(len(shape)))


def size(view: View) -> Value:
    return reduce(mul, view[2], ONE)


def make_slice(start: Value, stop: Value, step: Value) -> tuple[Value, Value, Value]:
    step = ONE if step is None else step
    if start is None:
        start = select(step > 0, ZERO, _FAR)
    if stop is None:
        stop = select(step > 0, _FAR, -_FAR)
    return start, stop, step


def range_length(start: Value, stop: Value, step: Value) -> Value:
    if type(step) is not np.ndarray and step == 1:
        return np.maximum(stop - start, ZERO)
    return np.maximum((stop - start + step - np.sign(step)) // step, ZERO)


def _clamped(bound: Value, extent: Value, step: Value) -> Value:
    backwards = (step < 0).astype(np.int64)
    wrapped = select(bound < 0, bound + extent, bound)
    return np.minimum(np.maximum(wrapped, -backwards), extent - backwards)


def _inside(index: Value, extent: Value) -> bool:
    if type(extent) is np.ndarray:
        return bool(((index >= 0) & (index < extent)).all())
    if type(index) is np.ndarray:
        return bool(index.view(np.uint64).max() < extent)
    return bool(0 <= index < extent)


def subscript(plan: Subscript, batch: "Batch", view: View, indices: tuple[Value, ...]) -> View:
    array, offset, shape, strides, stray = view
    new_shape, new_strides, axis = [], [], 0
    for step, place in plan.steps:
        if step == "new axis":
            new_shape.append(ONE)
            new_strides.append(ZERO)
            continue
        extent, stride = shape[axis], strides[axis]
        if step == "whole":
            new_shape.append(extent)
            new_strides.append(stride)
        elif step == "slice":
            start, stop, by = indices[place]
            start, stop = _clamped(start, extent, by), _clamped(stop, extent, by)
            new_shape.append(range_length(start, stop, by))
            new_strides.append(stride * by)
            offset = offset + start * stride
        else:
            index = indices[place]
            if not _inside(index, extent):
                index, stray = bounds.wrap(batch, plan.site, view, axis, index, step, stray)
            moved = index * stride
            offset = moved if type(offset) is not np.ndarray and not offset else offset + moved
        axis += 1
    return array, offset, (*new_shape, *shape[axis:]), (*new_strides, *strides[axis:]), stray


def field(start: int, shape: tuple[int, ...], itemsize: int, view: View) -> View:
    """A field of a record, or of every record of an array."""
    array, offset, outer, strides, stray = view
    inner = tuple(map(np.int64, shape))
    inner_strides = contiguous_strides(inner, np.int64(itemsize))
    return array, offset + start, outer + inner, strides + inner_strides, stray


def permuted(axes: tuple[int, ...], view: View) -> View:
    array, offset, shape, strides, stray = view
    return array, offset, tuple(shape[k] for k in axes), tuple(strides[k] for k in axes), stray


def completed_shape(view: View, shape: tuple[Value, ...]) -> tuple[Value, ...]:
    """`shape` with a -1 replaced by whatever makes up the view's size."""
    missing = size(view) // reduce(mul, (select(n < 0, ONE, n) for n in shape), ONE)
    return tuple(select(n < 0, missing, n) for n in shape)


def reshaped(itemsize: int, view: View, shape: tuple[Value, ...]) -> View:
    array, offset, _, _, stray = view
    return array, offset, shape, contiguous_strides(shape, np.int64(itemsize)), stray


def retyped(site: Site, old: int, new: int, axis: int, batch: "Batch", view: View) -> View:
    """The same bytes as elements of `new` bytes; `axis` is the one that is contiguous."""
    array, offset, shape, strides, stray = view
    if old == new:
        return view
    bounds.require_aligned(batch, site, view, new)
    extents, steps = list(shape), list(strides)
    extents[axis], steps[axis] = shape[axis] * old // new, np.int64(new)
    return array, offset, tuple(extents), tuple(steps), stray


def unravel(position: Value, shape: tuple[Value, ...]) -> tuple[Value, ...]:
    indices = []
    for extent in reversed(shape[1:]):
        position, index = np.divmod(position, extent)
        indices.append(index)
    return (position, *reversed(indices))[: len(shape)]
