"""From LLVM's text to machine code in this process."""

import hashlib
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from cudalearn.files import write_atomically


@cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell on every platform
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _new_target(is_optimised: bool) -> Any:
    triple, name, features = _processor()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(
        cpu=name,
        features=features,
        opt=2 if is_optimised else 0,
        reloc="static" if target.name.startswith("x86") else "default",
        codemodel="jitdefault",
        jit=True,
    )


_target = cache(_new_target)


def _optimise(module: Any) -> None:
    if hasattr(llvm, "create_pass_builder"):
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization, options.loop_unrolling = True, True
        passes = llvm.create_pass_builder(_target(True), options)
        passes.getModulePassManager().run(module, passes)
        return
    # The LLVM that comes with Numba 0.60.
    manager, options = llvm.create_module_pass_manager(), llvm.create_pass_manager_builder()
    options.opt_level, options.inlining_threshold = 2, 225
    options.loop_vectorize = options.disable_unroll_loops = True
    _target(True).add_analysis_passes(manager)
    options.populate(manager)
    manager.run(module)


def _object_code(text: str, is_optimised: bool) -> bytes:
    start, target = time.thread_time(), _target(is_optimised)
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = target.triple, str(target.target_data)
        if is_optimised:
            _optimise(module)
        code = target.emit_object(module)
    Library.seconds_compiling += time.thread_time() - start
    return code


def _stored_at(text: str) -> Path:
    identity = "\n".join([llvmlite.__version__, *_processor(), text]).encode()
    return platformdirs.user_cache_path("cudalearn") / f"{hashlib.sha256(identity).hexdigest()}.o"


class Library:
    """Machine code, which lasts as long as this does."""

    seconds_compiling: ClassVar[float] = 0

    def __init__(self, code: bytes) -> None:
        # An engine takes its target for itself.
        target = _new_target(is_optimised=False)
        empty = llvm.parse_assembly("")
        empty.triple = target.triple
        self._engine = llvm.create_mcjit_compiler(empty, target)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    @classmethod
    def compiled(cls, text: str, is_optimised: bool) -> "Library":
        return cls(_object_code(text, is_optimised))

    @classmethod
    def compiled_and_stored(cls, text: str) -> "Library":
        """Optimised, and kept in the user's cache folder for later processes."""
        code, path = _object_code(text, is_optimised=True), _stored_at(text)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(code).digest() + code)
        return cls(code)

    @classmethod
    def stored(cls, text: str) -> "Library | None":
        with suppress(OSError):
            stored = _stored_at(text).read_bytes()
            # Damaged code would crash the process.
            if stored[:32] == hashlib.sha256(stored[32:]).digest():
                return cls(stored[32:])
        return None

    def address(self, function: str) -> int:
        return self._engine.get_function_address(function)
