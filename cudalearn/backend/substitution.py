"""Makes `numba.cuda` and its successor's `cuda` the simulator, for the rest of this process."""

import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
from operator import attrgetter
from typing import Any

import numba

from cudalearn import backend
from cudalearn.sim import cuda

_SUCCESSOR = "numba_cuda_mlir"
_NAMES_OF_CUDA = ("numba.cuda", f"{_SUCCESSOR}.cuda", f"{_SUCCESSOR}.numba_cuda")
_SUBMODULES = "random cg libdevice fp16 types cudadrv cudadrv.devicearray cudadrv.driver".split()
_SUCCESSORS_OWN_SUBMODULES = ("shared", "local", "const")


class _OtherSubmodules(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name.startswith(("numba.cuda.", f"{_SUCCESSOR}.")):
            raise ImportError(f"{name} is not simulated. It needs a real GPU.", name=name)


def _replace_successor() -> None:
    """The real package is never imported, so it does not matter whether it is installed."""
    spec = importlib.machinery.ModuleSpec(_SUCCESSOR, None, is_package=True)
    package = sys.modules[_SUCCESSOR] = importlib.util.module_from_spec(spec)
    vars(package).update(cuda=cuda, numba_cuda=cuda, types=numba.types)
    sys.modules[f"{_SUCCESSOR}.types"] = numba.types
    for name in _SUCCESSORS_OWN_SUBMODULES:
        sys.modules[f"{_SUCCESSOR}.cuda.{name}"] = getattr(cuda, name)


def replace_numba_cuda() -> None:
    os.environ[backend.VARIABLE] = "sim"
    numba.cuda = cuda
    vars(cuda)["types"] = numba.types
    for package in _NAMES_OF_CUDA:
        sys.modules[package] = cuda
        for name in _SUBMODULES:
            sys.modules[f"{package}.{name}"] = attrgetter(name)(cuda)
    _replace_successor()
    sys.meta_path.insert(0, _OtherSubmodules())
