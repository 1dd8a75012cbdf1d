"""Kernels can be sent to other processes, although their functions have no names of their own."""

import pickle
import sys
from contextvars import ContextVar
from typing import Any

from numba import cloudpickle

_is_nested = ContextVar("is_nested", default=False)


class Picklable:
    """By name where another process can import it, and otherwise with its code."""

    def _pickled_function(self) -> Any:
        return vars(self)["py_func"]

    def __reduce_ex__(self, protocol: Any) -> Any:
        function = self._pickled_function()
        name, module = function.__qualname__, function.__module__
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is self:
            return name
        if _is_nested.get():
            return super().__reduce_ex__(protocol)
        token = _is_nested.set(True)
        try:
            return pickle.loads, (cloudpickle.dumps(self),)
        finally:
            _is_nested.reset(token)
