"""Compiles a kernel for the types of a launch's arguments."""

import enum
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from math import prod
from typing import Any

import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock

from cudalearn.sim.allocation import Window
from cudalearn.sim.findings import KernelError, Site
from cudalearn.sim.gpus import CONSTANT_BYTES, SHARED_BYTES_PER_BLOCK
from cudalearn.sim.ir import aliasing
from cudalearn.sim.ir.builder import Builder
from cudalearn.sim.ir.program import Program, Space
from cudalearn.sim.python import bfloats, lowering, objects, precision
from cudalearn.sim.python.builder import Unit
from cudalearn.sim.python.context import context
from cudalearn.sim.python.functions import Function, Typed, function_of, site_of, typing_context
from cudalearn.sim.python.kinds import BFLOAT16, SCALARS, dtype_of
from cudalearn.sim.python.refusal import Mismatch, Refusal, Type, describe
from cudalearn.sim.python.rules import calls
from cudalearn.sim.python.wording import WORDING


@contextmanager
def _refusals_as_findings(function: Function, site: Site) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if not refusal.sites:
            refusal.at(site)
        raise KernelError(refusal.finding(function.python.__name__)) from None


def argument_type(value: Any) -> Type:
    """The type of a launch argument in which every array has become a `Window`."""
    if isinstance(value, Window):
        found = objects.array_type(value.dtype, value.shape, value.strides, value.readonly)
        return found.dtype if value.is_record else found
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([argument_type(part) for part in value], type(value))
    if isinstance(value, np.generic) and value.dtype.name == "bfloat16":
        return BFLOAT16
    if isinstance(value, int | float | complex | np.number | np.bool_ | np.datetime64 | enum.Enum):
        return objects.type_of(value)
    cure = "A kernel takes arrays, numbers and tuples of them."
    if isinstance(value, list):
        cure += " Convert it with np.array(...)."
    raise Refusal(f"it was given {'None' if value is None else f'a {type(value).__name__}'}", cure)


def _converted(value: Any, wanted: Type) -> Any:
    if isinstance(value, Window):
        return value
    if isinstance(wanted, types.BaseTuple):
        return tuple(map(_converted, value, wanted))
    if wanted is BFLOAT16:
        return bfloats.narrowed(Builder(Site("", 0)), np.float64(value))
    if isinstance(wanted, (*SCALARS, types.EnumMember)):
        return np.array(getattr(value, "value", value)).astype(dtype_of(wanted))[()]
    return value


def parameters_for(
    dispatcher: Any, arguments: tuple[Any, ...], site: Site
) -> tuple[tuple[Type, ...], tuple[Any, ...]]:
    """The types to compile for, and the arguments as values of those types."""
    function = function_of(dispatcher)
    with _refusals_as_findings(function, site):
        names = function.parameter_names
        if len(names) != len(arguments):
            raise Mismatch(
                f"it takes {len(names)} argument{'s' * (len(names) != 1)} ({', '.join(names)}) but "
                f"was given {len(arguments)}"
            )
        given = tuple(map(argument_type, arguments))
        parameters = calls.choose_signature(function, given, is_inlined=False)
        return parameters, tuple(map(_converted, arguments, parameters))


def _refuse_results(typed: Typed) -> None:
    if typed.result == types.none:
        return
    ends = (block.terminator for block in typed.code.blocks.values())
    returns = [site_of(end.loc) for end in ends if type(end).__name__ == "Return"]
    raise Refusal(
        f"it returns {describe(typed.result)}, but a kernel cannot return anything",
        "Pass in an array for the results, and write to that.",
    ).at(next((site for site in returns if "return " in site.text), returns[0]))


def result_type(dispatcher: Any, parameters: tuple[Type, ...]) -> Type:
    function = function_of(dispatcher)
    typing_context.set(context())
    with global_compiler_lock, _refusals_as_findings(function, function.site):
        return types.unliteral(function.typed(parameters).result)


def compile_kernel(dispatcher: Any, parameters: tuple[Type, ...]) -> Program:
    compile_as = partial(_compile, function_of(dispatcher), parameters, {})
    program = compile_as(is_observed=False)
    if "breakpoint" in program.features:
        program = compile_as(is_observed=True)
    program.observed = cache(partial(compile_as, is_observed=True))
    return program


def _compile(
    function: Function, parameters: tuple[Type, ...], outside: dict[Any, Any], is_observed: bool
) -> Program:
    typing_context.set(context())
    with (
        global_compiler_lock,
        np.errstate(all="ignore"),
        _refusals_as_findings(function, function.site),
    ):
        typed = function.typed(parameters)
        _refuse_results(typed)
        program = Program(function.python.__name__, function.site, WORDING)
        _note_options(program, function.options)
        unit = Unit(
            program, bool(function.options.get("debug")), lowering.call, is_observed, outside
        )
        lowering.lower_kernel(unit, typed)
        aliasing.analyse(program)
        precision.advise_on_float64(unit)
        _require_room(program, "shared", SHARED_BYTES_PER_BLOCK, "Use smaller tiles.")
        _require_room(program, "constant", CONSTANT_BYTES, "Pass large arrays as arguments.")
    return program


def _note_options(program: Program, options: dict[str, Any]) -> None:
    program.has_fast_math = bool(options.get("fastmath"))
    program.register_limit = options.get("max_registers")
    if bounds := options.get("launch_bounds"):
        program.launch_bound = prod(bounds[:2]) if isinstance(bounds, tuple) else bounds


def _require_room(program: Program, space: Space, limit: int, cure: str) -> None:
    if (used := program.static_bytes(space)) > limit:
        raise Refusal(f"its {space} arrays take {used:,} bytes, and the limit is {limit:,}", cure)
