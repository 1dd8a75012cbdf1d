"""A program as text."""

from collections.abc import Iterable, Iterator

from cudalearn.sim.ir.debugging import Variable
from cudalearn.sim.ir.operations import NumpyFunction
from cudalearn.sim.ir.program import (
    Access,
    Branch,
    End,
    Exit,
    Idiom,
    LoopEdge,
    Meeting,
    Op,
    Operand,
    Program,
    Register,
    Return,
    Routine,
    Type,
)


def _type(dtype: Type) -> str:
    return f"{dtype.kind}{8 * dtype.itemsize}" if dtype.kind in "iuf" else dtype.name


def _listed(operands: Iterable[Operand]) -> str:
    return ", ".join(f"%{x.number}" if isinstance(x, Register) else str(x) for x in operands)


def _declared(registers: Iterable[Register]) -> str:
    return ", ".join(f"%{register.number}: {_type(register.dtype)}" for register in registers)


def _applied(results: tuple[Register, ...], name: str, operands: Iterable[Operand]) -> str:
    return f"{_declared(results)}{' = ' * bool(results)}{name} {_listed(operands)}".rstrip()


def _op(op: Op) -> str:
    match op.detail:
        case Access(operation=operation, is_read_only=is_read_only):
            suffix = "read_only" if is_read_only else operation
        case Routine(name=suffix) | Idiom(name=suffix) | Variable(name=suffix) | str(suffix):
            pass
        case NumpyFunction(function=function):
            suffix = function.__name__
        case int(number):
            suffix = str(int(number))
        case _:
            suffix = ""
    return _applied(op.results, f"{op.name}.{suffix}".rstrip("."), op.operands)


def _end(end: End) -> str:
    names = {Branch: "branch", Exit: "exit", Return: "return", End: "jump"}
    if isinstance(end, Meeting):
        text = _applied(end.results, f"{end.operation}.{end.scope}", end.operands)
    elif isinstance(end, LoopEdge):
        text = _applied((), "enter_loop" if end.entering else "repeat_loop", end.operands)
    else:
        text = _applied((), names[type(end)], end.operands)
    targets = ", ".join(f"block{successor.rank}" for successor in end.successors)
    return f"{text} -> {targets}" if targets else text


def _routine(routine: Routine) -> Iterator[str]:
    yield f"routine {routine.name}({_declared(routine.parameters)})"
    for block in routine.blocks:
        yield f"block{block.rank}:"
        rows = [*((_op(op), op.site) for op in block.ops), (_end(block.end), block.end.site)]
        yield from (f"    {text:<56} # line {site.shown_line}" for text, site in rows)


def listing(program: Program) -> str:
    lines = [f"parameter {p.name} = {_listed(p.registers)}" for p in program.parameters]
    lines += [
        f"array {k} {array.name}: {array.space} {_type(array.dtype)} {array.shape or 'dynamic'}"
        for k, array in enumerate(program.arrays)
    ]
    return "\n".join(
        [*lines, *(line for routine in program.routines for line in _routine(routine))]
    )
