"""`cuda.jit` and the objects that it makes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from cudalearn.sim import gpus, python
from cudalearn.sim.findings import KernelError
from cudalearn.sim.host import configuration, launching
from cudalearn.sim.ir.program import Program
from cudalearn.sim.occupancy import resident_blocks
from cudalearn.sim.runtime.session import current, host_site

_OPTIONS = {
    *"device inline forceinline link debug opt lineinfo cache launch_bounds lto fastmath".split(),
    *"max_registers shared_memory_carveout extensions".split(),
}


class _Overload(NamedTuple):
    program: Program

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        shared_bytes = self.program.static_bytes("shared") + dynsmemsize
        return resident_blocks(gpus.SIMULATED, int(np.prod(blockdim)), shared_bytes)


class Kernel:
    """A kernel or device function. Launch it with `kernel[blocks, threads](arguments)`."""

    def __init__(
        self, function: Callable[..., Any], signatures: list[Any], options: dict[str, Any]
    ) -> None:
        if not inspect.isfunction(function):
            raise TypeError(f"@cuda.jit goes above a function, not {function!r}.")
        functools.update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options
        self.declared_signatures = [python.parse_signature(s) for s in signatures]
        if not options.get("device"):
            self._compile_declared()

    def _compile_declared(self) -> None:
        try:
            for parameters, _ in self.declared_signatures:
                launching.compiled(self, parameters)
        except KernelError as error:
            current().report(error.findings)

    def __repr__(self) -> str:
        return f"<simulated CUDA kernel {self.py_func.__name__}>"

    def __getitem__(self, brackets: Any) -> Callable[..., None]:
        def launch(*arguments: Any) -> None:
            try:
                launching.launch(self, brackets, arguments)
            except KernelError as error:
                raise error.with_traceback(None) from None

        return launch

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        name = self.py_func.__name__
        cure = (
            f"Launch it with {name}[blocks, threads](...). A device function is called from a "
            "kernel."
        )
        try:
            configuration.refuse(name, host_site(), "it was called like a Python function", cure)
        except KernelError as error:
            current().report(error.findings)
            raise

    def configure(
        self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        return self[griddim, blockdim, stream, sharedmem]

    def forall(
        self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """A launch with at least `ntasks` threads."""
        if ntasks < 0:
            raise ValueError(f"forall cannot launch {ntasks} threads.")
        threads = tpb or gpus.MAX_THREADS_PER_BLOCK
        return (
            self[-(-ntasks // threads), threads, stream, sharedmem] if ntasks else lambda *_: None
        )

    def specialize(self, *_: Any) -> "Kernel":
        return self

    @property
    def signatures(self) -> list[Any]:
        """The argument types that it has been compiled for."""
        return list(launching.programs_of(self))

    @property
    def overloads(self) -> dict[Any, "_Overload"]:
        return {types: _Overload(program) for types, program in launching.programs_of(self).items()}

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("inspect_", "get_")):
            raise AttributeError(
                f".{name} describes machine code, which the simulator does not make."
            )
        raise AttributeError(f"A kernel has no attribute {name!r}.")


def jit(func_or_sig: Any = None, **options: Any) -> Any:
    """Makes a kernel, or with `device=True` a device function, as `numba.cuda.jit` does."""
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"cuda.jit has no option {', '.join(sorted(unknown))}.")
    if func_or_sig is None or isinstance(func_or_sig, list):
        return lambda function: Kernel(function, func_or_sig or [], options)
    if python.is_signature(func_or_sig):
        return lambda function: Kernel(function, [func_or_sig], options)
    return Kernel(func_or_sig, [], options)
