"""`cuda.jit` and the objects that it makes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NoReturn

import numba

from cudalearn.sim import gpus, python
from cudalearn.sim.findings import KernelError
from cudalearn.sim.host import configuration, launching
from cudalearn.sim.host.absent import lacking
from cudalearn.sim.host.overloads import Overload
from cudalearn.sim.host.pickling import Picklable
from cudalearn.sim.runtime.session import current, host_site

_OPTIONS = {
    *"device inline forceinline link debug opt lineinfo cache launch_bounds lto fastmath".split(),
    *"max_registers shared_memory_carveout extensions".split(),
}


_QUERIES = (
    "regs_per_thread const_mem_size shared_mem_per_block max_threads_per_block local_mem_per_thread"
)


def _launch(kernel: Any, brackets: Any, *arguments: Any) -> None:
    try:
        launching.launch(kernel, brackets, arguments)
    except (KernelError, KeyboardInterrupt) as error:
        raise error.with_traceback(None) from None


def _require_shapes(name: str, brackets: Any) -> None:
    """As in numba-cuda, the brackets alone raise for what is no shape at all."""
    try:
        configuration.parse(name, host_site(), brackets)
    except KernelError as error:
        if isinstance(error, TypeError | ValueError):
            current().report(error.findings)


@lacking(
    "add_overload call compile_device dump enable_caching fold_argument_types get_annotation_info "
    "get_call_template get_compile_result get_function_type get_metadata get_overload inspect_asm "
    "inspect_cfg inspect_disasm_cfg inspect_llvm inspect_lto_ptx inspect_sass inspect_sass_cfg "
    "inspect_types is_compiling mark_launch_config_sensitive recompile stats targetdescr "
    "typeof_pyval"
)
class Kernel(Picklable):
    """A kernel or device function. Launch it with `kernel[blocks, threads](arguments)`."""

    def __init__(
        self, function: Callable[..., Any], signatures: list[Any], options: dict[str, Any]
    ) -> None:
        function = getattr(function, "py_func", function)
        if not inspect.isfunction(function):
            raise TypeError(f"@cuda.jit goes above a function, not {function!r}.")
        functools.update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options
        self.declared_signatures = [python.parse_signature(s) for s in signatures]
        self.extensions = list(options.get("extensions") or ())
        self.specializations: dict[tuple[Any, ...], Kernel] = {}
        for signature in () if options.get("device") else signatures:
            self.compile(signature)

    def compile(self, sig: Any) -> Overload:
        parameters, result = python.parse_signature(sig)
        if result is not None and result != numba.void and not self.targetoptions.get("device"):
            raise TypeError(f"A kernel returns nothing, so its signature has void, not {result}.")
        if self.declared_signatures and parameters not in dict(self.declared_signatures):
            raise RuntimeError("A kernel that was given signatures cannot be compiled for others.")
        try:
            return Overload(launching.compiled(self, parameters), self, parameters)
        except KernelError as error:
            current().report(error.findings)
            raise

    def disable_compile(self, val: bool = True) -> None:
        """From now on, only the types that it has been compiled for are accepted."""
        self.declared_signatures[:] = [(types, None) for types in self.signatures if val]

    def __repr__(self) -> str:
        return f"<simulated CUDA kernel {self.py_func.__name__}>"

    def __getitem__(self, brackets: Any) -> Callable[..., None]:
        if isinstance(brackets, tuple) and not all(type(part) is int for part in brackets[:2]):
            _require_shapes(self.py_func.__name__, brackets)

        return functools.partial(_launch, self, brackets)

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        name = self.py_func.__name__
        cure = (
            f"Launch it with {name}[blocks, threads](...). A device function is called from a "
            "kernel."
        )
        try:
            configuration.refuse(
                name,
                host_site(),
                "it was called like a Python function",
                cure,
                real_class=ValueError,
            )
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

    @property
    def specialized(self) -> bool:
        return len(self.declared_signatures) == 1

    def specialize(self, *args: Any) -> "Kernel":
        """A kernel that takes only arguments of these types."""
        if self.specialized:
            raise RuntimeError("This kernel is already specialized.")
        are_types = args and all(isinstance(argument, numba.types.Type) for argument in args)
        if (
            types := args if are_types else launching.types_of(self, args)
        ) not in self.specializations:
            self.specializations[types] = Kernel(self.py_func, [types], self.targetoptions)
        return self.specializations[types]

    @property
    def signatures(self) -> list[Any]:
        """The argument types that it has been compiled for."""
        return list(launching.programs_of(self))

    @property
    def nopython_signatures(self) -> list[Any]:
        return [numba.void(*types) for types in self.signatures]

    @property
    def overloads(self) -> dict[Any, Overload]:
        programs = launching.programs_of(self).items()
        return {types: Overload(program, self, types) for types, program in programs}

    def _query(self, name: str, signature: Any = None) -> Any:
        if signature is not None:
            return getattr(self.overloads[python.parse_signature(signature)[0]], name)
        answers = {types: getattr(each, name) for types, each in self.overloads.items()}
        return next(iter(answers.values())) if self.specialized else answers


for _name in _QUERIES.split():
    setattr(Kernel, f"get_{_name}", functools.partialmethod(Kernel._query, _name))


def jit(func_or_sig: Any = None, **options: Any) -> Any:
    """Makes a kernel, or with `device=True` a device function, as `numba.cuda.jit` does."""
    if unknown := options.keys() - _OPTIONS:
        raise TypeError(f"cuda.jit has no option {', '.join(sorted(unknown))}.")
    if func_or_sig is None or isinstance(func_or_sig, list):
        return lambda function: Kernel(function, func_or_sig or [], options)
    if python.is_signature(func_or_sig):
        return lambda function: Kernel(function, [func_or_sig], options)
    return Kernel(func_or_sig, [], options)
