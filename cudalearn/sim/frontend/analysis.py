"""What a routine does to each array, which loads are guesses, and where float64 crept in."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from cudalearn.sim.findings import Finding, compose
from cudalearn.sim.frontend.builder import Builder
from cudalearn.sim.program import AccessKind, Block, Meeting, Register, Role

_KINDS: dict[Role, set[AccessKind]] = {
    Role.LOAD: {"load"},
    Role.STORE: {"store"},
    Role.ATOMIC: {"atomic"},
    Role.CALL: {"load", "store", "atomic"},
}


def _flows(blocks: list[Block]) -> Iterator[tuple[Register, Register]]:
    """Pairs (source, target) where the target is computed from the source, memory aside."""
    for block in blocks:
        for op in block.ops:
            if op.role in (Role.PURE, Role.CALL):
                yield from ((operand, op.target) for operand in op.operands)
            elif op.role is Role.VIEW:
                yield op.operands[1], op.target
        if isinstance(block.end, Meeting):
            yield from ((operand, block.end.target) for operand in block.end.operands)


def _spread(blocks: list[Block], seeds: dict[Register, Hashable]) -> dict[Register, set[Hashable]]:
    """For each register, the seeds that it may derive from."""
    targets = defaultdict(list)
    for source, target in _flows(blocks):
        targets[source].append(target)
    reached: dict[Register, set[Hashable]] = defaultdict(set)
    pending = list(seeds.items())
    while pending:
        register, seed = pending.pop()
        if seed not in reached[register]:
            reached[register].add(seed)
            pending += [(target, seed) for target in targets[register]]
    return reached


def find_array_uses(builder: Builder) -> None:
    """Fills in how each array may be accessed. One that is only read needs no race check."""
    program, main = builder.program, builder.program.main
    program.parameter_uses = [set() for _ in main.parameters]
    uses = dict(zip(main.parameters, program.parameter_uses, strict=True))
    uses |= {register: array.uses for register, array in builder.array_origins.items()}
    origins = _spread(main.blocks, {register: register for register in uses})
    for op in (op for block in main.blocks for op in block.ops if op.role in _KINDS):
        for operand in op.operands[1:] if op.role is Role.CALL else op.operands[1:2]:
            for origin in origins[operand]:
                uses[origin] |= _KINDS[op.role]  # type: ignore[index]


def find_guesses(builder: Builder) -> None:
    """Marks the loads that give a `cas` on the same array the value to expect.

    Such a value may be stale, since the `cas` then fails and says so. That holds only if its result
    is looked at, and if the value does not also choose the element.
    """
    main = builder.program.main
    ops = [op for block in main.blocks for op in block.ops]
    swaps = [
        op
        for op in ops
        if (atomic := builder.atomics.get(op.target))
        and atomic.operation == "cas"
        and atomic.result_is_used
    ]
    if not swaps:
        return
    arrays = _spread(main.blocks, {r: r for r in (*main.parameters, *builder.array_origins)})
    loaded = _spread(main.blocks, {register: register for register in builder.loads})
    indices = {op.target: op.operands[2:] for op in ops if op.role is Role.VIEW}
    for swap in swaps:
        _, element, expected, _ = swap.operands
        guesses = loaded[expected].difference(*(loaded[r] for r in indices.get(element, ())))
        for op in ops:
            if op.target in guesses and arrays[op.operands[1]] & arrays[element]:
                builder.loads[op.target].is_guess = True


def advise_on_float64(builder: Builder) -> None:
    """Points out float64 arithmetic on float32 data, unless an array or a cast asked for it."""
    program = builder.program
    chosen, widened = (
        _spread(program.main.blocks, dict.fromkeys(seeds, True))
        for seeds in (builder.float64_by_choice, builder.widened)
    )
    found = {
        site
        for site, operands in builder.float64_arithmetic
        if any(widened[r] for r in operands) and not any(chosen[r] for r in operands)
    }
    # Blocks are lowered in an order that depends on the version of Python.
    if sites := sorted(found, key=lambda site: (site.line, site.text)):
        message = compose(
            f"float32 arithmetic turns into float64 (kernel `{program.name}`)",
            [("", site) for site in sites],
            "To Numba, a Python number is float64 or int64, and either widens a float32. Most "
            "GPUs are\nfar slower in float64. Write np.float32(2.0), for arguments too.",
        )
        program.advice.append(Finding("float64", "advice", sites[0], message))
