"""A program's instructions, in tables."""

from collections import Counter
from math import prod
from typing import NamedTuple

import numpy as np

from cudalearn.sim.findings import Site
from cudalearn.sim.ir import operations
from cudalearn.sim.ir.aliasing import Origins
from cudalearn.sim.ir.counting import Nest
from cudalearn.sim.ir.program import Op, Program
from cudalearn.sim.timing.code import registers, selection, unrolling
from cudalearn.sim.timing.code.prices import Price
from cudalearn.sim.timing.code.values import Value


class Access(NamedTuple):
    op: Op
    stretch: int
    width: int
    is_joined: bool
    """The compiler makes a warp's atomics into one if they are on integers and on one address."""
    counts_lanes: bool
    """An atomic that adds the constant 1, for which shared memory has an instruction."""


class Code:
    """Tables have a row for each value, or an entry for each stretch."""

    def __init__(
        self, program: Program, nests: list[Nest], origins: Origins, long_loops: frozenset[int]
    ) -> None:
        walk = unrolling.walk(program, nests, origins, long_loops)
        chosen = selection.select(walk.effects, origins, program.has_fast_math)
        self.stretches, self.chosen = walk.stretches, chosen
        self.values = [v for stretch in walk.stretches for v in stretch.values if v in chosen]
        self.ranks = np.array([stretch.rank for stretch in walk.stretches])
        self.copies = np.array([walk.copies[stretch.rank] for stretch in walk.stretches])
        """How many share the runs of their first block."""
        self.places = np.array([(v.runs_with or v.place).number for v in self.values])
        self.sites: list[Site] = [value.site for value in self.values]
        self.prices = np.array([chosen[value].price for value in self.values], float)
        self.accesses = [
            _access(v, chosen[v].width)
            for v in self.values
            if v.name in operations.ACCESSES and chosen[v].width
        ]
        in_memory = (a for a in program.arrays if a.space == "local" and a not in walk.in_registers)
        self.local_bytes = sum(
            prod(array.shape or ()) * array.dtype.itemsize for array in in_memory
        )
        loads = (v for v in self.values if v.name == "load")
        self.in_flight = Counter((v.detail, v.place, *v.operands[2:]) for v in loads)
        """How many copies of each load are issued together."""
        self.registers = registers.allot(program, self.values, chosen)

    def column(self, name: str) -> np.ndarray:
        return self.prices[:, Price._fields.index(name)]


def _access(value: Value, width: int) -> Access:
    access, (address, operand, *_) = value.detail.detail, value.operands
    is_simple = access.kind == "atomic" and access.dtype.kind != "f"
    is_simple &= access.operation not in ("cas", "exch")
    is_joined = is_simple and (not isinstance(address, Value) or address.is_uniform)
    adds_one = access.operation == "add" and not isinstance(operand, Value) and operand == 1
    counts_lanes = is_simple and adds_one and access.size == 4 and not access.result_is_used
    return Access(
        value.detail, (value.runs_with or value.place).number, width, is_joined, counts_lanes
    )
