from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import teamwork
from cudalearn.exercises.model import Blank, Case, Exercise, blocks_for, floats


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


EXERCISES = [_turn_through_a_tile(), _plus_its_transpose()]
