"""Lesson 8.9: jobs with the shape of a matrix product."""

import math
from collections.abc import Iterator

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import teamwork
from cudalearn.exercises.model import Blank, Budget, Case, Exercise, blocks_for, floats
from cudalearn.pictures.report import Report
from cudalearn.pictures.units import counted

_SHAPES = ((2, 3, 2), (5, 1, 7), (33, 35, 4), (40, 64, 45))
"""Rows, depth and columns."""


def _loads_for_each_term(limit: float, spaces: tuple[str, ...], advice: str) -> Budget:
    """Blocks make 32 by 32 of the result. Ragged edges count as filled up to a multiple of 32."""

    def used(report: Report, case: Case) -> float:
        depth = 32 * blocks_for(case.arguments["a"].shape[1], 32)
        terms = math.prod(report.launch.grid) * 32 * 32 * depth
        return 32 * sum(report.counters[f"{space}_load_requests"] for space in spaces) / terms

    return Budget(f"{' or '.join(spaces)} loads for each term", limit, used, advice)


def _all_distances() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return ((a[:, None, :] - b[None, :, :]) ** 2).sum(axis=2)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, depth, columns in _SHAPES:
            yield Case(
                f"{rows} and {columns} points of {counted(depth, 'coordinate')}",
                {
                    "a": floats(rng, rows, depth),
                    "b": floats(rng, columns, depth),
                    "out": Blank((rows, columns)),
                },
                ((blocks_for(columns, 32), blocks_for(rows, 32)), (32, 32)),
            )

    @cuda.jit
    def all_distances(a: Array, b: Array, out: Array) -> None:
        a_tile = cuda.shared.array((32, 32), np.float32)
        b_tile = cuda.shared.array((32, 33), np.float32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        top, left = 32 * cuda.blockIdx.y, 32 * cuda.blockIdx.x
        total, depth = np.float32(0), a.shape[1]
        for start in range(0, depth, 32):
            k = start + x
            a_tile[y, x] = a[top + y, k] if top + y < a.shape[0] and k < depth else np.float32(0)
            b_tile[y, x] = b[left + y, k] if left + y < b.shape[0] and k < depth else np.float32(0)
            cuda.syncthreads()  # until both tiles are filled
            for k in range(32):
                gap = a_tile[y, k] - b_tile[x, k]
                total += gap * gap
            cuda.syncthreads()  # until everyone is done with them
        if top + y < out.shape[0] and left + x < out.shape[1]:
            out[top + y, left + x] = total

    return Exercise(
        name="all_distances",
        chapter=8,
        title="Every point against every other",
        task=(
            "Each row of `a` and of `b` is a point. Set `out[i, j]` to the squared distance from "
            "`a[i]` to `b[j]`. Blocks are 32 by 32, with x along the columns of `out`. A *term* "
            "is one squared difference."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def all_distances(a, b, out):
                x, y = cuda.threadIdx.x, cuda.threadIdx.y
                top, left = 32 * cuda.blockIdx.y, 32 * cuda.blockIdx.x
            """,
        lines=14,
        hints=(
            "Which rows of `a` and which rows of `b` does this block need? Bring in 32 of their "
            "coordinates at a time.",
            "To load a tile of `b`, let x run along the coordinates, even though x picks the "
            "point when you use the tile.",
            "A warp then reads a column of that tile. What did lesson 5.2 do about that?",
        ),
        solution=(all_distances,),
        explanation=(
            "This is `a @ b.T` with another term. A thread loads one element and uses others, so "
            "the loads can follow the rows whatever the arithmetic wants. Zeros in both tiles "
            "differ by nothing, so they still deal with the ragged end."
        ),
        budgets=(
            _loads_for_each_term(0.1, ("global",), "Let the block share tiles of both matrices."),
            costs.COALESCED[0],
            costs.NO_CONFLICTS,
            teamwork.PASS_VALUES,
            teamwork.SHARED_WORK,
        ),
        tolerance=1e-4,
    )


def _fares_with_one_change() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a[:, :, None] + b[None, :, :]).min(axis=1)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, depth, columns in _SHAPES:
            a, b = (rng.integers(10, 500, shape) for shape in ((rows, depth), (depth, columns)))
            yield Case(
                f"{rows} towns, {counted(depth, 'hub')} and {columns} resorts",
                {
                    "a": a.astype(np.float32),
                    "b": b.astype(np.float32),
                    "out": Blank((rows, columns)),
                },
                ((blocks_for(columns, 32), blocks_for(rows, 32)), (8, 8)),
            )

    @cuda.jit
    def fares_with_one_change(a: Array, b: Array, out: Array) -> None:
        best = cuda.local.array((4, 4), np.float32)
        onward = cuda.local.array(4, np.float32)
        top = 32 * cuda.blockIdx.y + cuda.threadIdx.y
        left = 32 * cuda.blockIdx.x + cuda.threadIdx.x
        rows, columns = out.shape
        for i in range(4):
            for j in range(4):
                best[i, j] = math.inf
        for k in range(a.shape[1]):
            for j in range(4):
                onward[j] = b[k, min(left + 8 * j, columns - 1)]
            for i in range(4):
                first = a[min(top + 8 * i, rows - 1), k]
                for j in range(4):
                    best[i, j] = min(best[i, j], first + onward[j])
        for i in range(4):
            for j in range(4):
                if top + 8 * i < rows and left + 8 * j < columns:
                    out[top + 8 * i, left + 8 * j] = best[i, j]

    return Exercise(
        name="fares_with_one_change",
        chapter=8,
        title="Reuse in registers",
        task=(
            "`a[i, k]` is the fare from town `i` to hub `k`, and `b[k, j]` from there to resort "
            "`j`. Find the cheapest fare from each town to each resort. A block of 8 by 8 threads "
            "makes 32 by 32 of `out`, with x along its columns. A *term* is one sum of two fares."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def fares_with_one_change(a, b, out):
                top = 32 * cuda.blockIdx.y + cuda.threadIdx.y
                left = 32 * cuda.blockIdx.x + cuda.threadIdx.x
            """,
        lines=18,
        hints=(
            "A thread has 16 results. For one hub, how few fares can give it all 16 terms?",
            "Put the loop over hubs outside, and keep the 16 best fares so far in a local array. "
            "What must they start from?",
            "A zero beyond the edge would be a free ticket. Use `math.inf`, or clamp the index "
            "and throw that result away.",
        ),
        solution=(fares_with_one_change,),
        explanation=(
            "Eight loads give 16 terms, with no shared memory at all: reuse in registers is a "
            "separate idea from tiles, and the two multiply. This is the *min-plus* product. "
            "Repeating it finds the shortest paths of a graph."
        ),
        budgets=(
            _loads_for_each_term(
                0.7, ("global", "shared"), "Load a fare once, and use it for several results."
            ),
            teamwork.SHARED_WORK,
        ),
    )


EXERCISES = [_all_distances(), _fares_with_one_change()]
