"""How far a right answer's floats can lie from the specification's, in any order of adding."""

from collections.abc import Callable
from typing import Any

import numpy as np

_TINY, _LARGE = 2.0**-30, 0.5
_TRIALS = 8
_MARGIN = 8


def _is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "fc" and value.size > 0


def _size_of_terms(evaluate: Callable[[dict[str, Any]], Any], arguments: dict[str, Any]) -> Any:
    """For a sum, the root of the sum of its terms' squares, however much they cancel.

    It is how far a result moves as the inputs do. Of a tiny change and a large one, the milder
    counts: the first leaves out jumps at ties and thresholds, and the second steep exponentials.
    """
    rng = np.random.default_rng(0)
    floats = {name: value for name, value in arguments.items() if _is_float(value)}

    def moved(step: float, directions: dict[str, np.ndarray]) -> np.ndarray:
        changed = {name: a * (1 + step * directions[name]) for name, a in floats.items()}
        return np.asarray(evaluate(arguments | changed), np.complex128)

    tiny, large = [], []
    for _ in range(_TRIALS):
        directions = {name: rng.choice([-1.0, 1.0], a.shape) for name, a in floats.items()}
        near = [moved(k * _TINY, directions) for k in (1, 2, 3)]
        tiny.append(np.abs(np.diff(near, axis=0)).min(axis=0) / _TINY)
        large.append(np.abs(moved(_LARGE, directions) - near[0]) / _LARGE)
    return np.sqrt(np.fmin(*(np.mean(np.square(slopes), axis=0) for slopes in (tiny, large))))


def allowance(
    evaluate: Callable[[dict[str, Any]], Any],
    arguments: dict[str, Any],
    expected: np.ndarray,
    result_type: np.dtype[Any],
) -> np.ndarray:
    """For each element. Roundings add up like a random walk: n of them to the root of n."""
    arrays = [value for value in arguments.values() if isinstance(value, np.ndarray)]
    terms = max([1, *(max([*a.shape, a.size // max(expected.size, 1)]) for a in arrays)])
    types = [a.dtype for a in (*arrays, expected, np.empty(1, result_type)) if _is_float(a)]
    coarsest = max((float(np.finfo(dtype).eps) for dtype in types), default=0.0)
    # Sums of half-precision numbers are kept in float32, and rounded once at the end.
    rounding = min(coarsest, float(np.finfo(np.float32).eps)) / 2
    with np.errstate(all="ignore"):
        try:
            cancelled = _size_of_terms(evaluate, arguments)
        except Exception:  # a specification may take only the types and values of its own cases
            cancelled = 0
        size = np.abs(expected).astype(np.float64)
        bound = _MARGIN * rounding * terms**0.5 * (size + cancelled) + coarsest * size
    return np.nan_to_num(bound, nan=0, posinf=0)
