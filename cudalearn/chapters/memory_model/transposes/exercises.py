from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets
from cudalearn.exercises.model import Blank, Case, Exercise, blocks_for, floats


def _turn_anticlockwise() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return np.rot90(a)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((2, 4), (5, 3), (21, 70), (90, 40)):
            side = max(rows, columns)
            yield Case(
                f"{rows} rows and {columns} columns",
                {"a": floats(rng, rows, columns), "out": Blank((columns, rows))},
                ((blocks_for(side, 32), blocks_for(side, 8)), (32, 8)),
            )

    @cuda.jit
    def turn_anticlockwise(a: Array, out: Array) -> None:
        x, y = cuda.grid(2)
        if y < out.shape[0] and x < out.shape[1]:
            out[y, x] = a[x, a.shape[1] - 1 - y]

    advice = "Scattered stores cost more than scattered loads. Let x run along a row of `out`."
    return Exercise(
        name="turn_anticlockwise",
        chapter=4,
        title="Choose which side to scatter",
        task=(
            "Turn a picture a quarter turn anticlockwise, so that its last column becomes the "
            "first row. The 2-D launch covers both `a` and `out`. Coalesce the side that matters "
            "more."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def turn_anticlockwise(a, out):
                pass  # a is (rows, columns) and out is (columns, rows)
            """,
        lines=3,
        hints=(
            "Which transpose was faster: the one with coalesced loads, or with coalesced stores?",
            "Let the thread write `out[y, x]`. Row 0 of `out` is the last column of `a`. Which "
            "column is row `y`?",
        ),
        solution=(turn_anticlockwise,),
        explanation=(
            "As in the transpose by columns, the loads are scattered, but the block's other warps "
            "want the rest of each sector and the cache can serve them."
        ),
        budgets=(
            replace(budgets.sectors_per_request("store", 5), advice=advice),
            budgets.stores_per_thread(),
        ),
    )


def _transpose_in_patches() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.T

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((8, 8), (8, 24), (40, 16), (64, 96)):
            yield Case(
                f"{rows} rows and {columns} columns",
                {"a": floats(rng, rows, columns), "out": Blank((columns, rows))},
                (rows * columns // 32, 32),
            )

    @cuda.jit
    def transpose_in_patches(a: Array, out: Array) -> None:
        patch_y, patch_x = divmod(cuda.blockIdx.x, out.shape[1] // 8)
        y = 4 * patch_y + cuda.threadIdx.x // 8
        x = 8 * patch_x + cuda.threadIdx.x % 8
        out[y, x] = a[x, y]

    advice = "A warp that covers one line of a matrix is scattered in the other. Cover a patch."
    return Exercise(
        name="transpose_in_patches",
        chapter=4,
        title="Shape the warp yourself",
        task=(
            "Transpose `a`, whose sides are multiples of 8. The launch is 1-D, each block is one "
            "warp, and there is exactly one thread for each element. Get the effect of a thin "
            "block by arithmetic."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def transpose_in_patches(a, out):
                pass  # which patch is this block's, and which place in it is this thread's?
            """,
        lines=4,
        hints=(
            "A sector holds 8 floats. What patch of `out` did a warp of an (8, 32) block cover?",
            "A row of `out` is `out.shape[1] // 8` patches wide. Use `divmod` on the block's "
            "index to find the patch, and on the thread's to find the place in it.",
        ),
        solution=(transpose_in_patches,),
        explanation=(
            "A 2-D block is only a way of numbering threads. What memory sees is the patch that "
            "each warp covers, and you can choose that in any launch."
        ),
        budgets=(
            replace(budgets.sectors_per_request("load", 8), advice=advice),
            replace(budgets.sectors_per_request("store", 8), advice=advice),
            budgets.stores_per_thread(),
        ),
    )


EXERCISES = [_turn_anticlockwise(), _transpose_in_patches()]
