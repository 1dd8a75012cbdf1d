from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import teamwork
from cudalearn.exercises.model import Blank, Case, Exercise, floats


def _pad_the_strip() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.transpose(0, 2, 1)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for blocks in (1, 2, 5):
            arguments = {"a": floats(rng, blocks, 8, 32), "out": Blank((blocks, 32, 8))}
            yield Case(f"a stack of {blocks}", arguments, (blocks, (32, 8)))

    @cuda.jit
    def pad_the_strip(a: Array, out: Array) -> None:
        tile = cuda.shared.array((8, 36), np.float32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        tile[y, x] = a[cuda.blockIdx.x, y, x]
        cuda.syncthreads()
        row, column = divmod(32 * y + x, 8)
        out[cuda.blockIdx.x, row, column] = tile[column, row]

    return Exercise(
        name="pad_the_strip",
        chapter=5,
        title="Find the right padding",
        task=(
            "Each block transposes a matrix of 8 rows and 32 columns. Remove the bank "
            "conflicts with as little padding as will do. Work it out before you try it."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def pad_the_strip(a, out):
                tile = cuda.shared.array((8, 32), np.float32)
                x, y = cuda.threadIdx.x, cuda.threadIdx.y
                tile[y, x] = a[cuda.blockIdx.x, y, x]
                cuda.syncthreads()
                row, column = divmod(32 * y + x, 8)
                out[cuda.blockIdx.x, row, column] = tile[column, row]
            """,
        lines=1,
        hints=(
            "A column of the tile has 8 elements. How many columns does one warp read?",
            (
                "Each row of the tile gives the warp a run of neighbouring words. How far must "
                "the next row be moved to clear that run?"
            ),
        ),
        solution=(pad_the_strip,),
        explanation=(
            "A warp reads 4 neighbouring words from each of 8 rows. Moving each row on by 4 "
            "banks lays the 8 runs end to end."
        ),
        budgets=(
            *costs.COALESCED,
            costs.NO_CONFLICTS,
            costs.shared_bytes(1280),
            teamwork.through_a_tile("a"),
            teamwork.SHARED_WORK,
        ),
    )


EXERCISES = [_pad_the_strip()]
