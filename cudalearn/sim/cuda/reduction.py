"""`cuda.reduce`: turns a function of two values into a reduction of a 1-D array."""

from collections.abc import Callable
from typing import Any

from cudalearn.sim import cuda

_FOLDED_IN_ORDER = 32
"""numba-cuda folds up to a warp's worth from the left, which shows if the order matters."""


class Reduce:
    def __init__(self, functor: Callable[[Any, Any], Any]) -> None:
        combine = cuda.jit(device=True)(functor)

        def halve(values: Any, kept: Any, count: Any) -> None:
            i = cuda.grid(1)
            if i + kept < count:
                values[i] = combine(values[i], values[i + kept])

        def fold(values: Any, count: Any, init: Any) -> None:
            for i in range(1, count):
                values[0] = combine(values[0], values[i])
            values[0] = combine(values[0], init) if count else init

        self._halve, self._fold = cuda.jit(halve), cuda.jit(fold)

    def __call__(
        self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0
    ) -> Any:
        if arr.ndim != 1:
            raise TypeError("cuda.reduce takes a 1-D array.")
        count = len(arr[:size])
        values = cuda.device_array(count or 1, arr.dtype, stream=stream)
        values[:count] = arr[:size]
        while count > _FOLDED_IN_ORDER:
            kept = (count + 1) // 2
            self._halve.forall(kept, stream=stream)(values, kept, count)
            count = kept
        self._fold[1, 1, stream](values, count, arr.dtype.type(init))
        if res is None:
            return values[0]
        res[:1].copy_to_device(values[:1], stream=stream)
        return None
