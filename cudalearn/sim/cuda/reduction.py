"""`cuda.reduce`: turns a function of two values into a reduction of a 1-D array."""

from collections.abc import Callable
from typing import Any

from cudalearn.sim import cuda


class Reduce:
    def __init__(self, functor: Callable[[Any, Any], Any]) -> None:
        combine = cuda.jit(device=True)(getattr(functor, "py_func", functor))

        def halve(values: Any, kept: Any, count: Any) -> None:
            i = cuda.grid(1)
            if i + kept < count:
                values[i] = combine(values[i], values[i + kept])

        self._halve = cuda.jit(halve)

    def __call__(
        self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0
    ) -> Any:
        if arr.ndim != 1:
            raise TypeError("cuda.reduce takes a 1-D array.")
        count = len(arr[:size]) + 1
        values = cuda.device_array(count, arr.dtype, stream=stream)
        values[0], values[1:] = init, arr[:size]
        while count > 1:
            kept = (count + 1) // 2
            self._halve.forall(kept, stream=stream)(values, kept, count)
            count = kept
        if res is None:
            return values[0]
        res[:1].copy_to_device(values[:1], stream=stream)
        return None
