"""Turns down Python constructs that kernels cannot use, and rewords Numba's own errors."""

import dis
import inspect
import re
from collections.abc import Callable
from typing import Any

from numba.core import ir, typeinfer, types

from cudalearn.sim import symbols
from cudalearn.sim.findings import Site
from cudalearn.sim.python import objects
from cudalearn.sim.python.refusal import NO_ALLOCATION, Refusal, describe

_COLLECTIONS = "Use a tuple, or cuda.local.array(size, dtype)."
_LIST, _DICT, _SET = (
    (f"a kernel cannot make a {c}", _COLLECTIONS) for c in ("list", "dict", "set")
)
_TRY = ("a kernel cannot use `try`", "Test for the problem with `if`.")
_TEXT = ("a kernel cannot format strings", 'Give print the parts: print("thread", i).')
_IMPORT = ("a kernel cannot import", "Move the import to the top of the file or notebook.")
_BYTECODES = {
    "BEFORE_WITH": ("a kernel cannot use `with`", ""),
    "PUSH_EXC_INFO": _TRY,
    "IMPORT_NAME": _IMPORT,
    "STORE_GLOBAL": ("a kernel cannot assign to a global", "Pass in an array, and write to that."),
    "BUILD_STRING": _TEXT,
}
_EXPRESSIONS = {"build_list": _LIST, "build_map": _DICT, "build_set": _SET}


def screen_bytecode(function: Callable[..., Any]) -> None:
    code = function.__code__
    first = Site.at(code.co_filename, code.co_firstlineno)
    if code.co_flags & inspect.CO_VARKEYWORDS:
        raise Refusal("a kernel cannot take **keywords").at(first)
    if "@pytest_ar" in code.co_names:
        cure = (
            "Put PYTEST_DONT_REWRITE in the test module's docstring, or move the kernel out of it."
        )
        raise Refusal("pytest has rewritten its `assert` into code for the host", cure).at(first)
    names = {
        instruction.opname: instruction
        for instruction in reversed(list(dis.get_instructions(code)))
    }
    for name, explanation in _BYTECODES.items():
        if name in names:
            positions = (
                i.positions for i in dis.get_instructions(code) if i.offset >= names[name].offset
            )
            line = next((p.lineno for p in positions if p and p.lineno), first.line)
            raise Refusal(*explanation).at(Site.at(code.co_filename, line))


def _require_cuda_prefix(variable: Any) -> None:
    value = objects.simulated(variable.value)
    for name in (*symbols.POSITIONS.split(), "atomic", "shared", "local", "const"):
        if value is symbols.NAMES[name]:
            raise Refusal(f"`{variable.name}` works only after `cuda.`", f"Write cuda.{name}.")


def screen_ir(code: Any, context: Any) -> None:
    for block in code.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            value, site = assignment.value, Site.at(assignment.loc.filename, assignment.loc.line)
            if isinstance(value, ir.Expr) and value.op in _EXPRESSIONS:
                raise Refusal(*_EXPRESSIONS[value.op]).at(site)
            if isinstance(value, ir.Global | ir.FreeVar):
                if value.value is ir.UNDEFINED:
                    raise Refusal(f"the name `{value.name}` is not defined").at(site)
                try:
                    context.resolve_value_type(value.value)
                    _require_cuda_prefix(value)
                except Refusal as refusal:
                    raise refusal.at(site) from None


def _source_name(variable: str) -> str:
    return "a value" if variable.startswith("$") else f"`{variable.partition('.')[0]}`"


def _clash(constraint: Any, inferer: Any) -> Refusal | None:
    if isinstance(constraint, typeinfer.Propagate):
        held, new = (inferer.typevars[name].type for name in (constraint.dst, constraint.src))
        if held is not None and new is not None:
            return Refusal(
                f"{_source_name(constraint.dst)} is {describe(held)} on one path and "
                f"{describe(new)} on another",
                "A variable has one type in a kernel. Use two names.",
            )
    if isinstance(constraint, typeinfer.ExhaustIterConstraint):
        source = inferer.typevars[constraint.iterator.name].type
        axes = "" if isinstance(source, types.BaseTuple) else " cuda.grid(n) gives n values."
        return Refusal(
            f"{describe(source)} cannot be unpacked into {constraint.count} variables",
            f"Name one variable for each value.{axes}",
        )
    return None


def translate(error: Exception, constraint: Any = None, inferer: Any = None) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if refusal := _clash(constraint, inferer):
        return refusal
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    if early := re.search(r"Variable '(\w+)' is not defined", text):
        return Refusal(
            f"`{early[1]}` is read above every line that sets it", "Give it a value first."
        )
    if "yield" in text:
        return Refusal("a kernel cannot use a generator expression", "Write the loop out.")
    if "print()" in text:
        return Refusal("print takes no keywords in a kernel", "Each call prints one whole line.")
    if "unify return type" in text:
        return Refusal("a function returns values of different types", "Give every path the same.")
    if "NRT" in text:
        return Refusal("this makes a new array", NO_ALLOCATION)
    lines = (
        line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")
    )
    return Refusal(next(lines, type(error).__name__))
