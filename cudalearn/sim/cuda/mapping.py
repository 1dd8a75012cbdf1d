"""What `@vectorize` and `@guvectorize` share: a kernel in which each thread makes one call."""

import inspect
import keyword
import linecache
from collections.abc import Sequence
from itertools import count, product
from math import prod
from typing import Any

import numpy as np

from cudalearn.sim import cuda
from cudalearn.sim.allocation import Window
from cudalearn.sim.host.arrays import DeviceNDArray
from cudalearn.sim.host.kernels import Kernel
from cudalearn.sim.runtime.borrowing import can_be_borrowed

THREADS = 256
_files = count(1)


def is_on_device(value: Any) -> bool:
    return cuda.is_cuda_array(value) or can_be_borrowed(value)


def on_device(value: Any, dtype: Any, stream: Any) -> DeviceNDArray:
    if is_on_device(value):
        return cuda.as_cuda_array(value)
    return cuda.to_device(np.array(value, dtype, order="C", copy=None), stream)


def stretched(array: DeviceNDArray, outer: tuple[int, ...], inner_axes: int) -> DeviceNDArray:
    """Broadcasts the axes before the last `inner_axes`."""
    window = array.window
    view = np.broadcast_to(window.array, outer + window.shape[window.array.ndim - inner_axes :])
    return DeviceNDArray(Window.onto(window.allocation, view))


def _flattened(array: DeviceNDArray, outer_axes: int) -> DeviceNDArray | None:
    """With its outer axes made one, if a view can do that."""
    window = array.window
    view = window.array.reshape(prod(array.shape[:outer_axes]), *array.shape[outer_axes:])
    is_view = np.may_share_memory(view, window.allocation.data) or not view.size
    return DeviceNDArray(Window.onto(window.allocation, view)) if is_view else None


class Mapper:
    """`has_result` says whether the function returns its output rather than writing it."""

    def __init__(self, function: Any, has_result: bool) -> None:
        self._function, self._has_result = function, has_result
        self._kernels: dict[tuple[Any, int], Kernel] = {}

    def _source(self, name: str, axes: int) -> str:
        taken = [*inspect.signature(self._function).parameters]

        def unused(wanted: str) -> str:
            while wanted in (*taken, name, "cuda"):
                wanted += "_"
            return wanted

        arrays, i, size = [*taken, *[unused("out")] * self._has_result], unused("i"), unused("size")
        shape, index = f"{arrays[0]}.shape", i
        lines = [f"def {name}_kernel({', '.join(arrays)}, {size}):", f"    {i} = cuda.grid(1)"]
        lines.append(f"    if {i} < {size}:")
        if axes > 1:
            places = [unused(f"i{axis}") for axis in range(axes)]
            lines += [
                f"        {i}, {places[k]} = divmod({i}, {shape}[{k}])" for k in range(axes)[:0:-1]
            ]
            index = ", ".join([i, *places[1:]])
        call = f"{name}({', '.join(f'{array}[{index}]' for array in taken)})"
        lines.append(f"        {f'{arrays[-1]}[{index}] = ' * self._has_result}{call}")
        return "\n".join(lines) + "\n"

    def _kernel(self, signature: Any, axes: int) -> Kernel:
        if (signature, axes) not in self._kernels:
            name = self._function.__name__
            name = name if name.isidentifier() and not keyword.iskeyword(name) else "function"
            source, file = self._source(name, axes), f"<kernel {next(_files)} for {name}>"
            linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
            inner = cuda.jit(signature, device=True)(self._function)
            names: dict[str, Any] = {"cuda": cuda, name: inner, "__name__": "<generated>"}
            exec(compile(source, file, "exec"), names)
            self._kernels[signature, axes] = cuda.jit(names[f"{name}_kernel"])
        return self._kernels[signature, axes]

    def launch(
        self, signature: Any, arrays: Sequence[DeviceNDArray], outer: tuple[int, ...], stream: Any
    ) -> None:
        """Each array starts with the `outer` axes. There is a thread for each place in them."""
        flat = [_flattened(array, len(outer)) for array in arrays]
        is_flat, size = all(array is not None for array in flat), prod(outer)
        kernel = self._kernel(signature, 1 if is_flat else len(outer))
        kernel.forall(size, THREADS, stream)(*(flat if is_flat else arrays), size)


def chosen(
    signatures: Sequence[Any],
    wanted: Sequence[Sequence[Any]],
    given: Sequence[Any],
    name: str,
    widens: bool,
) -> int:
    """The place of the signature whose input types, `wanted`, are those given.

    If it `widens`, they may be larger. A plain number takes whatever type suits the arrays.
    """

    def suits(value: Any, dtype: Any, for_arrays: Any, for_numbers: Any) -> bool:
        return np.can_cast(
            dtype_of(value), dtype, for_numbers if np.isscalar(value) else for_arrays
        )

    for castings in product(("no", "safe") if widens else ("no",), ("no", "safe", "same_kind")):
        for place, dtypes in enumerate(wanted):
            if all(suits(*pair, *castings) for pair in zip(given, dtypes, strict=True)):
                return place
    found = ", ".join(str(dtype_of(value)) for value in given)
    raise TypeError(
        f"No signature of `{name}` takes ({found}). It has {'; '.join(map(str, signatures))}. "
        "Add one, or convert the arguments with astype."
    )


def dtype_of(value: Any) -> np.dtype[Any]:
    return cuda.as_cuda_array(value).dtype if is_on_device(value) else np.asarray(value).dtype
