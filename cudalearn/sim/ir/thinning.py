"""A copy of a program that runs only some iterations of each long loop, and weighs them.

A loop runs its first eight stretches of `stretch` iterations whole. From there it is cut into spans
that each add a quarter to its count, and only the last stretch of each span is run.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cudalearn.sim.ir import counting, liveness, tracking
from cudalearn.sim.ir.builder import Builder
from cudalearn.sim.ir.counting import Count, Induction, Nest
from cudalearn.sim.ir.program import I64, Block, Operand, Program, Register, Routine
from cudalearn.sim.ir.steering import Steering

UNIT_WEIGHT = 256
"""The weight of an iteration that stands for itself alone."""


class Thinned(NamedTuple):
    program: Program
    weights: dict[int, Register]
    """By the rank of each block in a thinned loop, what holds its weight."""
    stretch: int = 0


def _copied(routine: Routine) -> Routine:
    """It shares its operations and registers with the original."""
    blocks = [replace(block, ops=list(block.ops)) for block in routine.blocks]
    for block in blocks:
        block.end = replace(block.end, successors=[blocks[s.rank] for s in block.end.successors])
    return replace(routine, blocks=blocks)


def _prepares_steering(nest: Nest, steering: Steering) -> bool:
    """Whether it fills an array that later code steers by, which must then be whole."""
    ops = [op for block in nest.blocks for op in block.ops if op in steering.origins]
    read = {array for op in ops if op.name != "store" for array in steering.origins[op]}
    stored = {array for op in ops if op.name == "store" for array in steering.origins[op]}
    return bool((stored - read) & steering.arrays)


def _sets_another_length(nest: Nest, others: list[Nest], routine: Routine) -> bool:
    """Whether it works out a value that decides how long a later loop runs."""
    stepped = {induction.variable for induction in nest.inductions}
    made = (result for block in nest.blocks for op in block.ops for result in op.results)
    carried = (r for r in made if nest.header.live >> r.number & 1 and r not in stepped)
    reached = tracking.spread([routine], dict.fromkeys(carried, True))
    later = (other for other in others if other.header.rank > nest.latch.rank)
    return any(reached[test.end.operands[0]] for other in later for test in other.tests)


def _step_of(b: Builder, induction: Induction) -> Operand:
    step = b.convert(induction.step, I64)
    return step if induction.operation == "add" else b("neg", step)


def _remaining(b: Builder, nest: Nest, count: Count) -> Operand:
    distance = b("sub", b.convert(count.bound, I64), b.convert(count.tested, I64))
    iterations = b("div", distance, _step_of(b, count.induction))
    is_stale = nest.header in nest.tests and count.tested is not count.induction.variable
    return b("sub", iterations, int(is_stale))


def _thin(b: Builder, nest: Nest, count: Count, stretch: int, outer: Operand) -> Register:
    done, left, weight = (b.register(I64, is_variable=True) for _ in range(3))
    b.block, b.site = nest.door, nest.header.end.site
    for variable, start in ((done, np.int64(0)), (left, np.int64(stretch)), (weight, outer)):
        b.assign(variable, start)
    b.block = nest.latch
    reached, is_due = b("add", done, 1), b("eq", left, 1)
    quarter = b("mul", b("div", reached, 4 * stretch), stretch)
    span = b("min", b("max", quarter, stretch), b("max", _remaining(b, nest, count), 1))
    run = b("min", span, stretch)
    skipped = b("select", is_due, b("sub", span, run), 0)
    for induction in nest.inductions:
        variable = induction.variable
        moved = b("add", b.convert(variable, I64), b("mul", skipped, _step_of(b, induction)))
        b.assign(variable, b.convert(moved, variable.dtype))
    b.assign(done, b("add", reached, skipped))
    b.assign(left, b("select", is_due, run, b("sub", left, 1)))
    b.assign(weight, b("select", is_due, b("div", b("mul", outer, span), run), weight))
    return weight


def _next_number(routine: Routine) -> int:
    def made(block: Block) -> list[Register]:
        return [*(r for op in block.ops for r in op.results), *getattr(block.end, "results", ())]

    registers = [*routine.parameters, *(r for block in routine.blocks for r in made(block))]
    return 1 + max((register.number for register in registers), default=0)


def thinned(program: Program, steering: Steering, stretch: int) -> Thinned:
    kernel = _copied(program.routines[0])
    builder, weights = Builder(program.site, _next_number(kernel)), dict[int, Register]()
    nests = counting.nests_of(kernel)
    whole = [
        n
        for n in nests
        if _prepares_steering(n, steering) or _sets_another_length(n, nests, kernel)
    ]
    for nest in nests:
        if nest.count is not None and nest not in whole:
            outer = weights.get(nest.door.rank, np.int64(UNIT_WEIGHT))
            weight = _thin(builder, nest, nest.count, stretch, outer)
            weights |= {block.rank: weight for block in nest.blocks}
    liveness.find_live(kernel.blocks)
    return Thinned(replace(program, routines=[kernel, *program.routines[1:]]), weights, stretch)
