"""Compiles a kernel for the types of a launch's arguments."""

import enum
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock

from cudalearn.sim.allocation import Window
from cudalearn.sim.findings import KernelError, Site
from cudalearn.sim.frontend import analysis, lowering, objects
from cudalearn.sim.frontend.builder import Unit
from cudalearn.sim.frontend.context import context
from cudalearn.sim.frontend.functions import Function, Typed, function_of, site_of
from cudalearn.sim.frontend.kinds import SCALARS, dtype_of
from cudalearn.sim.frontend.refusal import Refusal, Type, describe
from cudalearn.sim.frontend.rules import calls
from cudalearn.sim.gpus import CONSTANT_BYTES, SHARED_BYTES_PER_BLOCK
from cudalearn.sim.program import Exit, Program, Value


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
        found = objects.array_type(value.dtype, value.shape, value.strides)
        return found.dtype if value.is_record else found.copy(readonly=value.readonly)
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([argument_type(part) for part in value], type(value))
    if isinstance(value, int | float | complex | np.number | np.bool_ | np.datetime64 | enum.Enum):
        return objects.type_of(value)
    cure = "A kernel takes arrays, numbers and tuples of them."
    if isinstance(value, list):
        cure += " Convert it with np.array(...)."
    raise Refusal(f"it was given {'None' if value is None else f'a {type(value).__name__}'}", cure)


def _converted(value: Any, wanted: Type) -> Value:
    if isinstance(wanted, types.BaseTuple):
        return tuple(map(_converted, value, wanted))
    if isinstance(wanted, (*SCALARS, types.EnumMember)):
        return np.array(getattr(value, "value", value)).astype(dtype_of(wanted))[()]
    return value


def parameters_for(
    dispatcher: Any, arguments: tuple[Any, ...], site: Site
) -> tuple[tuple[Type, ...], tuple[Value, ...]]:
    """The types to compile for, and the arguments as values of those types."""
    function = function_of(dispatcher)
    with _refusals_as_findings(function, site):
        names = list(inspect.signature(function.python).parameters)
        if len(names) != len(arguments):
            raise Refusal(
                f"it takes {len(names)} argument{'s' * (len(names) != 1)} ({', '.join(names)}) but "
                f"was given {len(arguments)}"
            )
        given = tuple(map(argument_type, arguments))
        parameters = calls.choose_signature(function, given)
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


def compile_kernel(dispatcher: Any, parameters: tuple[Type, ...]) -> Program:
    function = function_of(dispatcher)
    with (
        global_compiler_lock,
        np.errstate(all="ignore"),
        _refusals_as_findings(function, function.site),
    ):
        typed = function.typed(context(), parameters)
        _refuse_results(typed)
        program = Program(function.python.__name__, function.site, list(typed.code.arg_names))
        unit = Unit(program, debug=bool(function.options.get("debug")))
        builder = lowering.lower_routine(unit, typed, program.main, Exit)
        analysis.find_array_uses(builder)
        analysis.find_guesses(builder)
        analysis.advise_on_float64(builder)
        for space, limit in (("shared", SHARED_BYTES_PER_BLOCK), ("constant", CONSTANT_BYTES)):
            if (used := program.static_bytes(space)) > limit:  # type: ignore[arg-type]
                raise Refusal(
                    f"its {space} arrays take {used:,} bytes, and the limit is {limit:,}",
                    "Use smaller tiles."
                    if space == "shared"
                    else "Pass large arrays as arguments.",
                )
    return program
