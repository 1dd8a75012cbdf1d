"""Lessons 5.3 to 5.5: reductions, transposes and stencils."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, teamwork
from cudalearn.exercises.chapters.shared_memory import costs
from cudalearn.exercises.model import Blank, Case, Exercise, blocks_for, floats, integers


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


def _turn_through_a_tile() -> Exercise:
    def specification(a: np.ndarray) -> np.ndarray:
        return np.rot90(a, -1)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((2, 3), (32, 32), (45, 70), (64, 33)):
            launch = ((blocks_for(columns, 32), blocks_for(rows, 32)), (32, 8))
            arguments = {"a": floats(rng, rows, columns), "out": Blank((columns, rows))}
            yield Case(f"{rows} rows and {columns} columns", arguments, launch)

    @cuda.jit
    def turn_through_a_tile(a: Array, out: Array) -> None:
        tile = cuda.shared.array((32, 33), np.float32)
        x, rows = cuda.threadIdx.x, a.shape[0]
        top, left = 32 * cuda.blockIdx.y, 32 * cuda.blockIdx.x
        for y in range(cuda.threadIdx.y, 32, 8):
            if top + y < rows and left + x < a.shape[1]:
                tile[y, x] = a[top + y, left + x]
        cuda.syncthreads()
        for y in range(cuda.threadIdx.y, 32, 8):
            if top + x < rows and left + y < a.shape[1]:
                out[left + y, rows - 1 - (top + x)] = tile[x, y]

    return Exercise(
        name="turn_through_a_tile",
        chapter=5,
        title="Rotate an image",
        task=(
            "Turn a matrix a quarter turn clockwise, so that its first row becomes its last "
            "column. There is a block of 32 × 8 threads for each 32 × 32 tile of `a`. Keep "
            "loads and stores coalesced, and have no bank conflicts."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def turn_through_a_tile(a, out):
                top, left = 32 * cuda.blockIdx.y, 32 * cuda.blockIdx.x
            """,
        lines=9,
        hints=(
            (
                "Where does `a[row, column]` end up? Try it on paper with two rows and three "
                "columns."
            ),
            (
                "Does a warp that writes 32 neighbouring elements from right to left touch more "
                "sectors than one that goes from left to right?"
            ),
        ),
        solution=(turn_through_a_tile,),
        explanation=(
            "A quarter turn is a transpose and a mirroring. The mirroring is free, because "
            "coalescing depends on which sectors a warp touches and not on which lane touches "
            "which."
        ),
        budgets=(
            *costs.COALESCED,
            costs.NO_CONFLICTS,
            teamwork.through_a_tile("a"),
            teamwork.SHARED_WORK,
        ),
    )


def _plus_its_transpose() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a + a.T

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((3, 3), (32, 32), (70, 70)):
            launch = ((blocks_for(columns, 32), blocks_for(rows, 32)), (32, 8))
            arguments = {"a": floats(rng, rows, columns), "out": Blank((columns, rows))}
            yield Case(f"{rows} rows and {columns} columns", arguments, launch)

    @cuda.jit
    def plus_its_transpose(a: Array, out: Array) -> None:
        tile = cuda.shared.array((32, 32), np.float32)
        x, side = cuda.threadIdx.x, a.shape[0]
        top, left = 32 * cuda.blockIdx.y, 32 * cuda.blockIdx.x
        for y in range(cuda.threadIdx.y, 32, 8):
            if left + y < side and top + x < side:
                tile[y, x ^ y] = a[left + y, top + x]
        cuda.syncthreads()
        for y in range(cuda.threadIdx.y, 32, 8):
            if top + y < side and left + x < side:
                out[top + y, left + x] = a[top + y, left + x] + tile[x, y ^ x]

    return Exercise(
        name="plus_its_transpose",
        chapter=5,
        title="Swizzle a tile",
        task=(
            "Add a square matrix to its own transpose. There is a block of 32 × 8 threads for "
            "each 32 × 32 tile. Keep loads and stores coalesced and have no bank conflicts, "
            "in only 4,096 bytes of shared memory."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def plus_its_transpose(a, out):
                top, left = 32 * cuda.blockIdx.y, 32 * cuda.blockIdx.x
            """,
        lines=9,
        hints=(
            (
                "A tile of the result needs two tiles of `a`. Which of them can be read by rows "
                "as it is, and which has to be turned?"
            ),
            (
                "There is no room for a spare column. How else did lesson 5.2 spread a column "
                "over the banks?"
            ),
        ),
        solution=(plus_its_transpose,),
        explanation=(
            "Only the tile from across the diagonal goes through shared memory. Using `column "
            "^ row` both to write it and to read it removes the conflicts at no cost in "
            "space."
        ),
        budgets=(
            *costs.COALESCED,
            costs.NO_CONFLICTS,
            costs.shared_bytes(4096),
            teamwork.through_a_tile("a"),
            teamwork.SHARED_WORK,
        ),
    )


def _window_maximum() -> Exercise:
    def specification(a: np.ndarray) -> np.ndarray:
        return np.array([a[max(i - 6, 0) : i + 7].max() for i in range(a.size)])

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size in (3, 20, 64, 130, 300):
            a = floats(rng, size) - np.float32(5)  # negative, so that a halo of zeros shows
            yield Case(f"{size} elements", {"a": a, "out": Blank(size)}, (blocks_for(size, 64), 64))

    @cuda.jit
    def window_maximum(a: Array, out: Array) -> None:
        tile = cuda.shared.array(76, np.float32)
        t, i = cuda.threadIdx.x, cuda.grid(1)
        for k in range(t, 76, 64):
            source = i - t - 6 + k
            tile[k] = a[source] if 0 <= source < a.size else -np.inf
        cuda.syncthreads()
        if i < out.size:
            largest = tile[t]
            for k in range(1, 13):
                largest = max(largest, tile[t + k])
            out[i] = largest

    return Exercise(
        name="window_maximum",
        chapter=5,
        title="Load a halo on both sides",
        task=(
            "Replace each element by the largest of those within 6 places of it, on either "
            "side. At the ends of `a` the window is cut short. Blocks have 64 threads."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def window_maximum(a, out):
                t, i = cuda.threadIdx.x, cuda.grid(1)
            """,
        lines=10,
        hints=(
            (
                "How many elements do a block's 64 windows cover between them? Which element of "
                "`a` belongs in `tile[0]`?"
            ),
            (
                "`a[-1]` is the last element, not an error. What can you put in the tile for "
                "places outside `a`, that never wins?"
            ),
        ),
        solution=(window_maximum,),
        explanation=(
            "The block loads 76 elements for 64 results, where reading each window would take "
            "832. Filling the tile in a loop that steps by the block's size works for a halo "
            "of any width."
        ),
        budgets=(
            costs.loads_by_one_thread(3, "global"),
            teamwork.PASS_VALUES,
            teamwork.SHARED_WORK,
        ),
    )


EXERCISES = [
    _place_of_largest(),
    _row_dot_products(),
    _turn_through_a_tile(),
    _plus_its_transpose(),
    _window_maximum(),
]
