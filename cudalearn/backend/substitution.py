"""Makes `numba.cuda` the simulator, for the rest of this process."""

import importlib.abc
import os
import sys
from operator import attrgetter
from typing import Any

import numba

from cudalearn import backend
from cudalearn.sim import cuda

_SUBMODULES = "random cg libdevice fp16 cudadrv cudadrv.devicearray cudadrv.driver".split()


class _OtherSubmodules(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name.startswith("numba.cuda."):
            raise ImportError(f"{name} is not simulated. It needs a real GPU.", name=name)


def replace_numba_cuda() -> None:
    os.environ[backend.VARIABLE] = "sim"
    numba.cuda = sys.modules["numba.cuda"] = cuda
    for name in _SUBMODULES:
        sys.modules[f"numba.cuda.{name}"] = attrgetter(name)(cuda)
    sys.meta_path.insert(0, _OtherSubmodules())
