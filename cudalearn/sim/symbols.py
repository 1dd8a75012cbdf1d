"""The names of `numba.cuda` that mean something only inside a kernel."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn


class NotSimulatedError(AttributeError):
    """A real part of `numba.cuda` that the simulator lacks, so that `hasattr` finds it missing."""


class DeviceOnly:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __repr__(self) -> str:
        return f"<cuda.{self.__name__}>"

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise RuntimeError(
            f"cuda.{self.__name__} works only inside a kernel. Put @cuda.jit above the function "
            "and launch it with function[blocks, threads](...)."
        )


class Absent:
    """A real part of `numba.cuda` that the simulator lacks. It can be imported, but not used."""

    def __init__(self, name: str, refuse: Callable[[str], NoReturn]) -> None:
        self.__name__, self._refuse = name, refuse

    def __repr__(self) -> str:
        return f"<{self.__name__}, which is not simulated>"

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        self._refuse(self.__name__)

    def __getattr__(self, name: str) -> "Absent":
        # Tools probe objects for these.
        if name.startswith("_") or name in ("py_func", "window", "pytestmark"):
            raise AttributeError(name)
        return Absent(f"{self.__name__}.{name}", self._refuse)


SYMBOLS: dict[str, DeviceOnly] = {}
"""Each by its path below `cuda`, such as "atomic.add"."""


def _declare(names: str, prefix: str = "") -> dict[str, DeviceOnly]:
    declared = {name: DeviceOnly(prefix + name) for name in names.split()}
    SYMBOLS.update({symbol.__name__: symbol for symbol in declared.values()})
    return declared


def _namespace(name: str, members: str) -> ModuleType:
    module = ModuleType(f"cuda.{name}")
    vars(module).update(_declare(members, f"{name}."))
    return module


POSITIONS = "threadIdx blockIdx blockDim gridDim laneid warpsize"
VECTOR_ELEMENTS = {
    "int8": "char",
    "int16": "short",
    "int32": "int",
    "int64": "long longlong",
    "uint8": "uchar",
    "uint16": "ushort",
    "uint32": "uint",
    "uint64": "ulong ulonglong",
    "float32": "float",
    "float64": "double",
}
"""With their names in CUDA C."""
LOADS, STORES = "ldca ldcg ldcs ldlu ldcv", "stcg stcs stwb stwt"

NAMES: dict[str, Any] = {
    **_declare(f"{POSITIONS} grid gridsize {LOADS} {STORES}"),
    **_declare("syncthreads syncthreads_count syncthreads_and syncthreads_or syncwarp nanosleep"),
    **_declare("threadfence threadfence_block threadfence_system activemask lanemask_lt"),
    **_declare("shfl_sync shfl_up_sync shfl_down_sync shfl_xor_sync"),
    **_declare("all_sync any_sync eq_sync ballot_sync match_any_sync match_all_sync"),
    **_declare("popc brev clz ffs fma cbrt selp literal_unroll"),
    **_declare(" ".join(f"{e}x{count}" for e in VECTOR_ELEMENTS for count in "1234")),
    "shared": _namespace("shared", "array"),
    "local": _namespace("local", "array"),
    "const": _namespace("const", "array_like"),
    "cg": _namespace("cg", "this_grid"),
    "atomic": _namespace(
        "atomic", "add sub max min nanmax nanmin and_ or_ xor exch inc dec cas compare_and_swap"
    ),
    "fp16": _namespace(
        "fp16",
        "hadd hsub hmul hdiv hfma hneg habs hmax hmin heq hne hlt hle hgt hge hsin hcos hexp hexp2 "
        "hlog hlog2 hlog10 hsqrt hrsqrt hrcp hfloor hceil hrint htrunc hexp10 htanh htanh_approx",
    ),
    # Their rules fill these.
    "libdevice": ModuleType("cuda.libdevice"),
    "bf16": ModuleType("cuda.bf16"),
}
NAMES |= {
    f"{alias}{count}": NAMES[f"{element}x{count}"]
    for element, aliases in VECTOR_ELEMENTS.items()
    for alias in aliases.split()
    for count in "1234"
}


def add(path: str) -> DeviceOnly:
    """Declares a function of one of the libraries, such as "libdevice.sinf"."""
    library, name = path.split(".")
    vars(NAMES[library]).update(_declare(name, f"{library}."))
    return SYMBOLS[path]
