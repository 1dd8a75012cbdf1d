"""`@vectorize` and `@guvectorize` for the GPU. Each call is a launch, counted and checked."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.np.ufunc import decorators, sigparse

from cudalearn.sim import cuda, python
from cudalearn.sim.allocation import Window
from cudalearn.sim.cuda import mapping
from cudalearn.sim.findings import Finding, compose
from cudalearn.sim.host.arrays import DeviceNDArray
from cudalearn.sim.host.pickling import Picklable
from cudalearn.sim.runtime.session import current, host_site

_REAL_CLASSES = ("CUDAUFuncDispatcher", "CUDAGeneralizedUFunc")


class _Ufunc(Picklable):
    """It is its own builder, to which Numba's decorators add the signatures."""

    def __init__(self, function: Any, has_result: bool) -> None:
        self.pyfunc = getattr(function, "py_func", function)
        self.__name__, self.__doc__ = self.pyfunc.__name__, self.pyfunc.__doc__
        self.__module__ = self.pyfunc.__module__
        self._mapper = mapping.Mapper(self.pyfunc, has_result)
        self.signatures: list[Any] = []

    def _pickled_function(self) -> Any:
        return self.pyfunc

    def __repr__(self) -> str:
        return f"<simulated CUDA ufunc {self.__name__}>"

    def build_ufunc(self) -> Any:
        if not self.signatures:
            raise TypeError('A ufunc for the GPU needs signatures, such as ["float32(float32)"].')
        return self

    def disable_compile(self) -> None:
        """Numba's decorator asks for this. Only the signatures are ever compiled."""

    def _returned(self, result: DeviceNDArray, out: Any, inputs: Any, stream: Any) -> Any:
        if out is not None and not mapping.is_on_device(out):
            out[...] = result.copy_to_host(stream=stream).reshape(out.shape)
        if out is not None or any(map(mapping.is_on_device, inputs)):
            is_lent = out is None or (cuda.is_cuda_array(out) and not hasattr(out, "copy_to_host"))
            return result if is_lent else out
        return result.copy_to_host(stream=stream)[()]

    def _output(
        self, out: Any, shape: tuple[int, ...], dtype: Any, stream: Any, is_read: bool
    ) -> DeviceNDArray:
        if out is None:
            return cuda.device_array(shape, dtype, stream=stream)
        if is_read or mapping.is_on_device(out):
            array = mapping.on_device(out, dtype, stream)
        else:
            array = cuda.device_array(out.shape, dtype, stream=stream)
        if [n for n in array.shape if n != 1] != [n for n in shape if n != 1]:
            raise ValueError(
                f"`{self.__name__}` gives a result of shape {shape}, "
                f"but its output has {array.shape}."
            )
        return array.reshape(shape)


class CUDAVectorize(_Ufunc):
    def __init__(self, func: Any, targetoptions: Any = None, **_: Any) -> None:
        options = dict(targetoptions or {})
        if options.pop("nopython", None) is not None:
            warnings.warn("nopython has no effect on the GPU.", RuntimeWarning, stacklevel=2)
        if options:
            raise KeyError(f"A ufunc for the GPU has no option {', '.join(options)}.")
        super().__init__(func, has_result=True)

    def add(self, sig: Any) -> None:
        parameters, result = python.parse_signature(sig)
        self.signatures.append(
            (result or python.result_type(cuda.jit(self.pyfunc), parameters))(*parameters)
        )

    def __call__(self, *inputs: Any, out: Any = None, stream: Any = 0) -> Any:
        if len(inputs) != (count := len(self.signatures[0].args)):
            raise TypeError(
                f"`{self.__name__}` takes {count} inputs and out=, not {len(inputs)} inputs."
            )
        wanted = [list(map(python.dtype_of, signature.args)) for signature in self.signatures]
        place = mapping.chosen(self.signatures, wanted, inputs, self.__name__, widens=False)
        arrays = [
            mapping.on_device(*pair, stream) for pair in zip(inputs, wanted[place], strict=True)
        ]
        signature, shape = self.signatures[place], np.broadcast_shapes(*(a.shape for a in arrays))
        if any(array.ndim < len(shape) and array.size > 1 for array in arrays):
            _warn_of_missing_axes(self.__name__)
        result = self._output(out, shape, python.dtype_of(signature.return_type), stream, False)
        self._mapper.launch(
            signature, [*(mapping.stretched(a, shape, 0) for a in arrays), result], shape, stream
        )
        return self._returned(result, out, inputs, stream)

    def reduce(self, arg: Any, stream: Any = 0) -> Any:
        if arg.ndim != 1 or not len(arg):
            raise TypeError(f"`{self.__name__}`.reduce takes a 1-D array that is not empty.")
        values = mapping.on_device(arg, None, stream)
        rest = []
        while len(values) > 1:
            half = len(values) // 2
            rest += [values[-1:]] * (len(values) % 2)
            values = self(values[:half], values[half : 2 * half], stream=stream)
        return functools.reduce(functools.partial(self, stream=stream), rest, values)[0]


class CUDAGUFuncVectorize(_Ufunc):
    def __init__(self, func: Any, sig: str, *_: Any, **given: Any) -> None:
        options = {"writable_args": given.get("writable_args")} | given.get("targetoptions", {})
        allowed = {"nopython": True, "writable_args": ()}
        if unknown := [k for k, v in options.items() if v is not None and allowed.get(k) != v]:
            raise TypeError(f"A gufunc for the GPU cannot have this {', '.join(unknown)}.")
        super().__init__(func, has_result=False)
        self.signature, (self._inputs, self._outputs) = sig, sigparse.parse_signature(sig)

    def add(self, sig: Any) -> None:
        parameters, result = python.parse_signature(sig)
        if result not in (None, numba.void):
            raise TypeError(f"A gufunc writes to its last arguments, and cannot return {result}.")
        for of, axes in zip(parameters, [*self._inputs, *self._outputs], strict=True):
            if getattr(of, "ndim", 0) not in (len(axes), len(axes) or 1):
                raise TypeError(f"The layout {self.signature} has no place for the type {of}.")
        self.signatures.append(numba.void(*parameters))

    def _sizes(self, arrays: list[DeviceNDArray]) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for number, (array, axes) in enumerate(zip(arrays, self._inputs, strict=True), 1):
            if array.ndim < len(axes):
                raise ValueError(
                    f"Input {number} of `{self.__name__}` needs the axes {axes}, "
                    f"but has shape {array.shape}."
                )
            for axis, size in zip(axes, array.shape[array.ndim - len(axes) :], strict=True):
                if sizes.setdefault(axis, size) != size:
                    raise ValueError(
                        f"Axis {axis} of `{self.__name__}` is both {sizes[axis]} and {size} long."
                    )
        return sizes

    def __call__(self, *arguments: Any, out: Any = None, stream: Any = 0) -> Any:
        count = len(self._inputs)
        inputs, outs = arguments[:count], list(arguments[count:])
        if outs and out is not None:
            raise ValueError(f"`{self.__name__}` was given outputs both by position and as out=.")
        outs = outs or (
            [None] * len(self._outputs)
            if out is None
            else list(out)
            if isinstance(out, tuple)
            else [out]
        )
        if (len(inputs), len(outs)) != (count, len(self._outputs)):
            raise TypeError(
                f"`{self.__name__}` takes {count} inputs, and {len(self._outputs)} outputs or none."
            )
        dtypes = [
            [python.dtype_of(getattr(of, "dtype", of)) for of in s.args] for s in self.signatures
        ]
        place = mapping.chosen(
            self.signatures, [each[:count] for each in dtypes], inputs, self.__name__, widens=True
        )
        arrays = [
            mapping.on_device(*pair, stream) for pair in zip(inputs, dtypes[place], strict=False)
        ]
        sizes = self._sizes(arrays)
        outer = np.broadcast_shapes(
            *(a.shape[: a.ndim - len(axes)] for a, axes in zip(arrays, self._inputs, strict=True))
        )
        results = [
            self._output(given, outer + tuple(sizes[axis] for axis in axes), dtype, stream, True)
            for given, axes, dtype in zip(outs, self._outputs, dtypes[place][count:], strict=True)
        ]
        signature, layouts = self.signatures[place], [*self._inputs, *self._outputs]
        passed = [
            _as_declared(mapping.stretched(array, outer, len(axes)), of, axes)
            for array, of, axes in zip([*arrays, *results], signature.args, layouts, strict=True)
        ]
        self._mapper.launch(signature, passed, outer, stream)
        returned = [
            self._returned(*pair, inputs, stream) for pair in zip(results, outs, strict=True)
        ]
        return returned[0] if len(returned) == 1 else tuple(returned)


def _warn_of_missing_axes(name: str) -> None:
    site = host_site()
    message = compose(
        f"`{name}` is given arrays with different numbers of axes",
        [("", site)],
        "The simulator broadcasts them as NumPy does, but on a GPU numba-cuda 0.30 may give wrong\n"
        "results. Add the missing axes yourself, as in row[None, :].",
    )
    current().report([Finding("broadcast", "warning", site, message)])


def _as_declared(array: DeviceNDArray, of: Any, axes: tuple[str, ...]) -> DeviceNDArray:
    """A single number may be declared as an array, which then has one element."""
    if axes or not hasattr(of, "ndim"):
        return array
    return DeviceNDArray(Window.onto(array.window.allocation, array.window.array[..., None]))


def _built(ufunc: Any, signatures: Any) -> Any:
    for signature in signatures if isinstance(signatures, list) else [signatures]:
        ufunc.add(signature)
    return ufunc.build_ufunc()


def _require_cuda(target: str) -> None:
    if target != "cuda":
        raise ValueError(f'The target of this decorator is "cuda", not {target!r}.')


def vectorize(
    signatures: Any = None, target: str = "cuda", identity: Any = None, **options: Any
) -> Callable[[Any], Any]:
    _require_cuda(target)
    if callable(signatures) and not python.is_signature(signatures):
        return _built(CUDAVectorize(signatures), [])
    return lambda function: _built(
        CUDAVectorize(function, options), [] if signatures is None else signatures
    )


def guvectorize(
    signatures: Any, layout: str, target: str = "cuda", **options: Any
) -> Callable[[Any], Any]:
    _require_cuda(target)
    return lambda function: _built(
        CUDAGUFuncVectorize(function, layout, targetoptions=options), signatures
    )


def is_ufunc(value: Any) -> bool:
    return isinstance(value, _Ufunc) or type(value).__name__ in _REAL_CLASSES


def simulated(ufunc: Any) -> Any:
    """The same ufunc on the simulator, if it is numba-cuda's."""
    if isinstance(ufunc, _Ufunc):
        return ufunc
    kernels = ufunc.kernelmap if hasattr(ufunc, "engine") else ufunc.functions
    inner = [kernel.py_func.__globals__["__core__"] for _, kernel in kernels.values()]
    signatures = [next(iter(function.overloads.values())).signature for function in inner]
    if not hasattr(ufunc, "engine"):
        return _built(CUDAVectorize(inner[0]), signatures)
    sides = (
        ",".join(f"({','.join(axes)})" for axes in side)
        for side in (ufunc.engine.sin, ufunc.engine.sout)
    )
    return _built(CUDAGUFuncVectorize(inner[0], "->".join(sides)), signatures)


class _Targets(dict[str, Any]):
    def __init__(self, registry: Any, ours: type) -> None:
        super().__init__(registry, cuda=ours)
        self.ondemand: dict[str, Any] = {}
        """numba-cuda registers here when it is imported to compile, and is not heard."""


def serve_numbas_decorators() -> None:
    """Makes `numba.vectorize(..., target="cuda")` and `numba.guvectorize` use the simulator."""
    for owner, ours in (
        (decorators.Vectorize, CUDAVectorize),
        (decorators.GUVectorize, CUDAGUFuncVectorize),
    ):
        owner.target_registry = _Targets(owner.target_registry, ours)
