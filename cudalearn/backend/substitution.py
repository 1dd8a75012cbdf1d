"""Makes `numba.cuda` and its successor's `cuda` the simulator, for the rest of this process."""

import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numba

from cudalearn import backend
from cudalearn.backend import register_counting
from cudalearn.sim import cuda
from cudalearn.sim.cuda import vectorizers
from cudalearn.sim.symbols import NAMES

_SUCCESSOR = "numba_cuda_mlir"
_NAMES_OF_CUDA = ("numba.cuda", f"{_SUCCESSOR}.cuda", f"{_SUCCESSOR}.numba_cuda")
_SUBMODULES = (
    "args random cg libdevice fp16 bf16 types config cudadrv cudadrv.devicearray cudadrv.driver"
).split()
_NUMBAS_OWN = {
    **dict.fromkeys(("errors", "core.errors"), "numba.core.errors"),
    "core": "numba.core",
    "core.config": "numba.core.config",
    "extending": "numba.extending",
    "np": "numba.np",
    "np.numpy_support": "numba.np.numpy_support",
}
"""numba-cuda has copies of these."""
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


def _other_names() -> dict[str, Any]:
    special = SimpleNamespace(literal_unroll=NAMES["literal_unroll"])
    return {
        **{name: importlib.import_module(home) for name, home in _NUMBAS_OWN.items()},
        "misc": SimpleNamespace(special=special),
        "misc.special": special,
        "vectorizers": vectorizers,
    }


def replace_numba_cuda() -> None:
    os.environ[backend.VARIABLE] = "sim"
    numba.cuda, others = cuda, _other_names()
    vars(cuda).update({name: module for name, module in others.items() if "." not in name})
    submodules = others | {name: attrgetter(name)(cuda) for name in _SUBMODULES}
    for package in _NAMES_OF_CUDA:
        sys.modules[package] = cuda
        sys.modules.update({f"{package}.{name}": module for name, module in submodules.items()})
    _replace_successor()
    sys.meta_path.insert(0, _OtherSubmodules())
    vectorizers.serve_numbas_decorators()
    register_counting.offer()
