from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import budgets, teamwork
from cudalearn.exercises.model import Blank, Case, Exercise, blocks_for, integers


def _place_of_largest() -> Exercise:
    def specification(a: np.ndarray) -> np.ndarray:
        return np.array(
            [start + a[start : start + 128].argmax() for start in range(0, a.size, 128)]
        )

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size in (5, 128, 300, 1000):
            a = rng.integers(-20, -1, size).astype(np.float32) / 4  # negative, with many ties
            blocks = blocks_for(size, 128)
            yield Case(f"{size} elements", {"a": a, "out": Blank(blocks, np.int32)}, (blocks, 128))

    @cuda.jit
    def place_of_largest(a: Array, out: Array) -> None:
        values = cuda.shared.array(128, np.float32)
        places = cuda.shared.array(128, np.int32)
        t, i = cuda.threadIdx.x, cuda.grid(1)
        values[t] = a[i] if i < a.size else -np.inf
        places[t] = i
        half = 64
        while half > 0:
            cuda.syncthreads()
            if t < half:
                value, place = values[t + half], places[t + half]
                if value > values[t] or (value == values[t] and place < places[t]):
                    values[t], places[t] = value, place
            half //= 2
        if t == 0:
            out[cuda.blockIdx.x] = places[0]

    return Exercise(
        name="place_of_largest",
        chapter=5,
        title="Fold something other than a sum",
        task=(
            "Each block of 128 threads finds the index in the float32 vector `a` of the largest "
            "element of its piece. If several are equal, it gives the first. The last piece may "
            "be short. Share the work out as a tree."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def place_of_largest(a, out):
                t, i = cuda.threadIdx.x, cuda.grid(1)
            """,
        lines=14,
        hints=(
            (
                "A winner must remember where it came from. What else can you keep in shared "
                "memory beside the values?"
            ),
            (
                "Zero does no harm to a sum. What can a spare thread offer that does no harm to a "
                "maximum?"
            ),
            (
                "After the first round, is the lower slot's index still sure to be the smaller? "
                "Compare the indices when the values tie."
            ),
        ),
        solution=(place_of_largest,),
        explanation=(
            "Any way of combining two things can be folded if neither their order nor their "
            "grouping matters. Here the things are pairs of a value and an index, and "
            "breaking ties by index is what makes the order not matter."
        ),
        budgets=(
            costs.loads_by_one_thread(100),
            costs.FEW_CONFLICTS,
            budgets.no_atomics(),
            teamwork.PASS_VALUES,
        ),
    )


def _row_dot_products() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return (a * b).sum(axis=1)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns, threads in ((1, 5, 32), (3, 64, 32), (2, 300, 128), (2, 1000, 64)):
            arguments = {name: integers(rng, rows, columns) for name in "ab"}
            launch = (rows, threads, 0, 4 * threads)
            yield Case(f"{rows} by {columns}", {**arguments, "out": Blank(rows, np.int32)}, launch)

    @cuda.jit
    def row_dot_products(a: Array, b: Array, out: Array) -> None:
        tile = cuda.shared.array(0, np.int32)
        row, t = cuda.blockIdx.x, cuda.threadIdx.x
        total = 0
        for column in range(t, a.shape[1], cuda.blockDim.x):
            total += a[row, column] * b[row, column]
        tile[t] = total
        half = cuda.blockDim.x // 2
        while half > 0:
            cuda.syncthreads()
            if t < half:
                tile[t] += tile[t + half]
            half //= 2
        if t == 0:
            out[row] = tile[0]

    return Exercise(
        name="row_dot_products",
        chapter=5,
        title="Add in registers, fold once",
        task=(
            "Block `r` finds the dot product of row `r` of two int32 matrices. Rows have any "
            "length. A block has 32, 64 or 128 threads, and 4 bytes of dynamic shared memory "
            "for each."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def row_dot_products(a, b, out):
                row, t = cuda.blockIdx.x, cuda.threadIdx.x
            """,
        lines=13,
        hints=(
            (
                "A row may be many times as long as the block. Which columns should thread `t` "
                "take, so that a warp's loads are side by side?"
            ),
            (
                "Folding is the costly part. Can it wait until each thread has been through all "
                "its columns?"
            ),
        ),
        solution=(row_dot_products,),
        explanation=(
            "However long the row, the block folds once. Everything before that is coalesced "
            "loads and additions in a register."
        ),
        budgets=(
            costs.barriers_per_warp(10),
            costs.loads_by_one_thread(64),
            budgets.sectors_per_request("load", 5),
            teamwork.PASS_VALUES,
            budgets.per_warp(
                "atomic for each warp",
                1,
                "atomic_requests",
                "Add up each thread's products in a variable first.",
            ),
        ),
    )


EXERCISES = [_place_of_largest(), _row_dot_products()]
