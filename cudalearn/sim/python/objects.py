"""The Python objects that a kernel reaches through globals, closures and modules."""

import enum
import importlib
import sys
from functools import lru_cache
from operator import attrgetter
from types import ModuleType
from typing import Any

import numpy as np
from numba.core import types
from numba.core.typing.typeof import Purpose, typeof

from cudalearn.sim import symbols
from cudalearn.sim.allocation import contiguous_strides
from cudalearn.sim.array_interface import has_interface, layout_of
from cudalearn.sim.ir.program import I32, Declared, Space
from cudalearn.sim.python import views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import DIM3, SCALARS, Thing, type_of_dtype
from cudalearn.sim.python.refusal import NotSimulated, Refusal, Type
from cudalearn.sim.python.values import Value, View, number

SIMULATED_CUDA = "cudalearn.sim.cuda"
TRIPLES = {
    "threadIdx": "thread_index",
    "blockIdx": "block_index",
    "blockDim": "block_shape",
    "gridDim": "grid_shape",
}


@lru_cache(1)
def _counterparts(real: ModuleType, _loaded_modules: int) -> dict[int, Any]:
    simulated = importlib.import_module(SIMULATED_CUDA)
    found: dict[int, Any] = {id(real): simulated}
    for path in ("random", "types", "bfloat16", *symbols.NAMES, *symbols.SYMBOLS):
        try:
            found.setdefault(id(attrgetter(path)(real)), attrgetter(path)(simulated))
        except AttributeError:
            continue
    return found


def simulated(value: Any) -> Any:
    """The simulator's counterpart of a part of the real `numba.cuda`, else the value itself."""
    real = sys.modules.get("numba.cuda")
    if real is None or real.__name__ == SIMULATED_CUDA:
        return value
    return _counterparts(real, len(vars(real)) + len(sys.modules)).get(id(value), value)


def is_device_array(value: Any) -> bool:
    if isinstance(value, np.ndarray) and (allocation := getattr(value, "allocation", None)):
        return allocation.kind != "pinned"
    return hasattr(type(value), "window") or has_interface(value)


@lru_cache(256)
def array_type(
    dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...], readonly: bool = False
) -> Type:
    def contiguous(order: slice) -> bool:
        wanted = contiguous_strides(shape[order], np.dtype(dtype).itemsize)
        axes = zip(shape[order], strides[order], wanted, strict=True)
        return 0 in shape or all(extent == 1 or have == want for extent, have, want in axes)

    layout = "C" if contiguous(slice(None)) else "F" if contiguous(slice(None, None, -1)) else "A"
    return types.Array(type_of_dtype(dtype), len(shape), layout, readonly)


def _layout(array: Any) -> tuple[np.dtype[Any], tuple[int, ...], tuple[int, ...]]:
    if isinstance(array, np.ndarray) or hasattr(type(array), "window"):
        return array.dtype, array.shape, array.strides
    _, shape, strides, dtype = layout_of(array)
    return dtype, shape, strides


def display_name(value: Any) -> str:
    if isinstance(value, symbols.DeviceOnly):
        return f"cuda.{value.__name__}"
    name = getattr(value, "__name__", type(value).__name__)
    for prefix, module in (("np", np), ("np.random", np.random)):
        if callable(value) and vars(module).get(name) == value:
            return f"{prefix}.{name}"
    home = getattr(value, "__module__", None) or ""
    if home.startswith("cudalearn.sim"):
        return f"cuda.{name}"
    return f"{home}.{name}" if home in ("math", "cmath", "random", "time") else name


def type_of(value: Any) -> Type:
    value = simulated(value)
    if isinstance(value, symbols.DeviceOnly) and value.__name__ in symbols.POSITIONS.split():
        return DIM3 if value.__name__ in TRIPLES else types.int32
    if is_device_array(value):
        return array_type(*_layout(value))
    if isinstance(value, symbols.Absent):
        raise NotSimulated(value.__name__)
    if isinstance(value, ModuleType):
        return types.Module(value)
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([type_of(part) for part in value], type(value))
    if isinstance(value, list | dict | set):
        raise Refusal(
            f"a kernel cannot use a {type(value).__name__} from outside",
            "Make it a tuple or a NumPy array.",
        )
    is_class = isinstance(value, type) and (
        issubclass(value, np.generic | BaseException | enum.Enum) or hasattr(value, "_fields")
    )
    if callable(value) and not is_class and not isinstance(value, types.Type):
        return Thing(value, display_name(value))
    try:
        found = typeof(value, Purpose.constant)
    except ValueError:
        raise Refusal(
            f"a kernel cannot use an object of class {type(value).__name__}",
            "It takes numbers, arrays and tuples of them. Pass in the values that it needs.",
        ) from None
    return found.copy(readonly=True) if isinstance(found, types.Array) else found


def _position(builder: Builder, name: str) -> Value:
    if name in TRIPLES:
        return tuple(builder.position(TRIPLES[name], I32, axis) for axis in range(3))
    return builder.position("lane_index", I32) if name == "laneid" else np.int32(32)


def _captured(builder: Builder, value: Any, name: str) -> View:
    builder.unit.frozen((id(value), "kept alive"), lambda: value)
    is_on_device = is_device_array(value)
    array = (
        value
        if is_on_device
        else builder.unit.frozen(id(value), lambda: np.array(value, order="C"))
    )
    space: Space = "global" if is_on_device else "constant"
    dtype, shape, strides = _layout(array)
    address = builder.declare(id(value), lambda: Declared(name, space, dtype, shape, array))
    return View(address, views.constants(shape), views.constants(strides))


def load(builder: Builder, value: Any, value_type: Type, name: str = "") -> Value:
    """The value that a Python object has inside a kernel."""
    value, value_type = simulated(value), types.unliteral(value_type)
    if isinstance(value, symbols.DeviceOnly) and value.__name__ in symbols.POSITIONS.split():
        return _position(builder, value.__name__)
    if isinstance(value_type, (*SCALARS, types.EnumMember)):
        return number(value.value if isinstance(value, enum.Enum) else value, value_type)
    if isinstance(value_type, types.BaseTuple):
        return tuple(load(builder, *part, name) for part in zip(value, value_type, strict=True))
    if is_device_array(value) or isinstance(value, np.ndarray | np.void):
        return _captured(builder, value, name)
    if isinstance(value, slice):
        bounds = (None if n is None else np.int64(n) for n in (value.start, value.stop, value.step))
        return views.make_slice(builder, *bounds)
    return value if isinstance(value, str | bytes) else None
