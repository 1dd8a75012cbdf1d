"""Lets the race check see `np.array(managed)` and its kin.

NumPy tells a subclass of nearly everything that is done with it, but not of these. So they are
wrapped for as long as any memory is shared between the host and the simulated GPU.
"""

import pkgutil
import sys
import weakref
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

import numpy as np

_NAMES = ("array", "asarray", "ascontiguousarray", "asfortranarray")
_ORIGINALS = {name: getattr(np, name) for name in _NAMES}
_OURS = ("cudalearn.sim", "cudalearn.explaining", "cudalearn.exercises")
_holders: set[int] = set()

Listener = Callable[[np.ndarray, np.ndarray, bool], np.ndarray]
"""Takes the array given, the result, and whether a subclass may be returned. Gives the result."""


class _Hook:
    """It equals the function that it wraps, so that tables such as Numba's still find that."""

    def __init__(self, original: Any, listener: Listener) -> None:
        self._original, self._listener = original, listener
        update_wrapper(self, original)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        result = self._original(*arguments, **keywords)
        if not _holders or not arguments or not isinstance(arguments[0], np.ndarray):
            return result
        caller = str(sys._getframe(1).f_globals.get("__name__"))
        if caller.startswith(_OURS):
            return result
        return self._listener(arguments[0], result, not caller.startswith(("numpy", "numba")))

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"numpy:{self._original.__name__}",)


def install_while_alive(memory: object, listener: Listener) -> None:
    if not _holders:
        vars(np).update({name: _Hook(original, listener) for name, original in _ORIGINALS.items()})
    if id(memory) not in _holders:
        _holders.add(id(memory))
        weakref.finalize(memory, _release, id(memory))


def _release(holder: int) -> None:
    _holders.remove(holder)
    if not _holders:
        vars(np).update(_ORIGINALS)
