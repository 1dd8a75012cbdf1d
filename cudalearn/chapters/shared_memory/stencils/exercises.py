from collections.abc import Iterator

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import teamwork
from cudalearn.exercises.model import Blank, Case, Exercise, blocks_for, floats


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


EXERCISES = [_window_maximum()]
