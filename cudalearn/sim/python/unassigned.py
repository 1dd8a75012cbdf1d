"""Checks the variables that some path reads before it gives them a value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir

from cudalearn.sim.ir.program import BOOL
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.observing import assigned_name, joins_paths, source_name


def _reads(statement: Any) -> set[str]:
    if joins_paths(statement) or isinstance(statement, ir.Del):
        return set()
    if not isinstance(statement, ir.Assign):
        return set(map(source_name, statement.list_vars()))
    value = statement.value
    read = (
        [value]
        if isinstance(value, ir.Var)
        else value.list_vars()
        if isinstance(value, ir.Expr)
        else []
    )
    return set(map(source_name, read))


def _doubtful_reads(blocks: dict[int, Any], names: set[str]) -> Iterator[tuple[Any, set[str]]]:
    unassigned, pending = {min(blocks): set(names)}, [min(blocks)]
    while pending:
        block = blocks[label := pending.pop()]
        left = unassigned[label] - {assigned_name(statement, names) for statement in block.body}
        for target in block.terminator.get_targets():
            if target not in unassigned or not left <= unassigned[target]:
                unassigned.setdefault(target, set()).update(left)
                pending.append(target)
    for label, left in unassigned.items():
        for statement in blocks[label].body if left else ():
            if doubtful := left & _reads(statement):
                yield statement, doubtful
            left.discard(assigned_name(statement, names) or "")


class Unassigned:
    """Keeps a flag beside each such variable. Make it where its function begins."""

    def __init__(self, builder: Builder, blocks: dict[int, Any], names: set[str]) -> None:
        self._builder, self._names = builder, names
        self._doubts = {id(s): sorted(read) for s, read in _doubtful_reads(blocks, names)}
        doubtful = sorted({name for read in self._doubts.values() for name in read})
        self._flags = {name: builder.register(BOOL, is_variable=True) for name in doubtful}
        for flag in self._flags.values():
            builder.assign(flag, np.True_)

    def before(self, statement: Any) -> None:
        for name in self._doubts.get(id(statement), ()):
            self._builder.check("check_assigned", self._flags[name], detail=name)

    def after(self, statement: Any, _operand: Any) -> None:
        if self._flags and (name := assigned_name(statement, self._names)) in self._flags:
            self._builder.assign(self._flags[name or ""], np.False_)
