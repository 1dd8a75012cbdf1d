"""Race verdicts on generated programs, against vector clocks and every pair of accesses."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cudalearn.sim import cuda
from cudalearn.sim.engine import run
from tests.sim import kernel_of, kinds, recorded, seeded

BLOCKS, THREADS, CELLS = 3, 36, 2
GROUPS = ((0x3, 0x4), (0x5, 0x2), (0x6, 0x1))
"""Ways to split lanes 0 to 2 for a masked syncwarp."""
# Few enough that they meet: lanes of one warp, another warp, and other blocks.
ACTORS = (0, 1, 2, 32, 33, THREADS, THREADS + 1, 2 * THREADS)


class Statement(NamedTuple):
    what: str
    who: tuple = ()
    cell: int = 0
    value: int = 0


def accesses(weights):
    who = st.lists(st.sampled_from(ACTORS[:3] + ACTORS), min_size=1, max_size=3, unique=True).map(
        tuple
    )
    return st.builds(
        Statement, st.sampled_from(weights), who, st.sampled_from([0, 0, 1]), st.integers(1, 2)
    )


ORDERING = st.sampled_from(
    [
        Statement("syncthreads"),
        Statement("syncwarp"),
        *(Statement("masked", value=k) for k in range(3)),
    ]
)
PLAIN = accesses(["load", "load", "load", "store", "atomic"])


def source(program, shared):
    lines = []
    if shared:
        lines += [
            f"m = cuda.shared.array({CELLS}, np.int64)",
            f"if t < {CELLS}: m[t] = 0",
            "cuda.syncthreads()",
        ]
    for what, who, cell, value in program:
        guard = f"if i in {who}: "
        masks = GROUPS[value]
        lines += {
            "load": [f"{guard}out[i] += m[{cell}]"],
            "store": [f"{guard}m[{cell}] = {value}"],
            "atomic": [f"{guard}cuda.atomic.add(m, {cell}, 10)"],
            "syncthreads": ["cuda.syncthreads()"],
            "syncwarp": ["cuda.syncwarp()"],
            "masked": [
                f"if t < 3: cuda.syncwarp({masks[0]} if {masks[0]} >> t & 1 else {masks[1]})"
            ],
            "grid": ["cuda.cg.this_grid().sync()"],
            "fence": [f"{guard}cuda.threadfence()"],
            "signal": [f"{guard}cuda.atomic.add(flag, 0, 1)"],
            "wait": [f"{guard}out[i] = cuda.atomic.add(flag, 0, 0)"],
        }[what]
    return "\n".join(lines)


def has_race(program, shared):
    total = BLOCKS * THREADS
    clocks, fenced, flag = (
        np.zeros((total, total), int),
        np.zeros((total, total), int),
        np.zeros(total, int),
    )
    block, thread = np.divmod(np.arange(total), THREADS)
    log = []
    for time, (what, who, cell, value) in enumerate(program, 1):
        np.fill_diagonal(clocks, time)
        groups = {
            "syncthreads": block,
            "syncwarp": 2 * block + thread // 32,
            "grid": 0 * block,
            "masked": np.where(
                (thread < 3) & (GROUPS[value][0] >> thread % 32 & 1 == 1),
                -1 - block,
                np.arange(total),
            ),
        }.get(what)
        for group in () if groups is None else set(groups):
            for table in (clocks, fenced):
                table[groups == group] = table[groups == group].max(axis=0)
        for actor in sorted(who):
            if what == "fence":
                fenced[actor] = clocks[actor]
            elif what == "signal":
                flag = np.maximum(flag, fenced[actor])
            elif what == "wait":
                clocks[actor] = np.maximum(clocks[actor], flag)
            else:
                log.append(
                    (actor, time, clocks[actor].copy(), what, (cell, block[actor] * shared), value)
                )
    for (first, time, _, did, where, value), (_, _, seen, does, there, other) in combinations(
        log, 2
    ):
        harmless = did == does and (did != "store" or value == other)
        if where == there and not harmless and seen[first] < time:
            return True
    return False


def simulator_finds_race(program, shared):
    kernel = kernel_of(source(program, shared), "flag, out" if shared else "flag, out, m")
    arrays = [cuda.to_device(np.zeros(size, np.int64)) for size in (1, BLOCKS * THREADS, CELLS)]
    found = set(kinds(recorded(lambda: kernel[BLOCKS, THREADS](*arrays[: 2 if shared else 3]))))
    assert found <= {"race"}
    return bool(found)


def near_misses(program, shared):
    """The program made race-free by dropping statements, and with each one put back."""
    kept = []
    for statement in program:
        if has_race([*kept, statement], shared):
            yield [*kept, statement]
        else:
            kept.append(statement)
    yield kept


@pytest.mark.parametrize("batch_slots", [64, run.BATCH_SLOTS])
@seeded(25)
@given(
    st.lists(PLAIN | ORDERING | PLAIN | st.just(Statement("grid")), min_size=5, max_size=12),
    st.booleans(),
)
def test_barriers(monkeypatch, batch_slots, program, shared):
    monkeypatch.setattr(run, "BATCH_SLOTS", batch_slots)
    for variant in near_misses(program, shared):
        assert simulator_finds_race(variant, shared) == has_race(variant, shared), source(
            variant, shared
        )


@seeded(40)
@given(st.data(), st.booleans())
def test_a_fence_with_an_atomic(data, shared):
    def some(strategy, most):
        return data.draw(st.lists(strategy, max_size=most))

    before = data.draw(st.lists(PLAIN, min_size=1, max_size=3))
    actors = tuple({actor for statement in before for actor in statement.who})
    chosen = st.sampled_from([actors, actors, actors[:1], ACTORS, (0,)])
    after = data.draw(PLAIN)
    program = [
        *before,
        *some(ORDERING, 1),
        Statement("fence", data.draw(chosen)),
        *some(ORDERING | PLAIN, 1),
        Statement("signal", data.draw(chosen)),
        Statement("wait", data.draw(st.sampled_from([after.who, (0, THREADS)]))),
        *some(ORDERING, 1),
        after,
    ]
    for variant in near_misses(program, shared):
        assert simulator_finds_race(variant, shared) == has_race(variant, shared), source(
            variant, shared
        )
