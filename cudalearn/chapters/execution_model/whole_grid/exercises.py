from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, contribution, teamwork
from cudalearn.exercises.model import Budget, Case, Exercise, blocks_for, floats
from cudalearn.pictures.report import Report


def _relaunch_to_one() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.min()

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size in (5, 16, 17, 300, 4100):
            a = floats(rng, size)
            a[-1 if size % 2 or size > 1000 else rng.integers(size)] -= 8
            yield Case(f"{size} elements", {"a": a})

    @cuda.jit
    def least_of_16(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            least = a[i]
            for k in range(i + out.size, min(a.size, 16 * out.size), out.size):
                least = min(least, a[k])
            out[i] = least

    def relaunch_to_one(a: np.ndarray) -> Any:
        values = cuda.to_device(a)
        while values.size > 1:
            fewer = cuda.device_array((values.size + 15) // 16, a.dtype)
            least_of_16[(fewer.size + 255) // 256, 256](values, fewer)
            values = fewer
        return values.copy_to_host()[0]

    def left_over(report: Report, _: Case) -> float:
        written = [t.offsets for t in report.launch.touches or () if t.kind != "load"]
        return np.unique(np.concatenate(written)).size if written else 0

    return Exercise(
        name="relaunch_to_one",
        chapter=3,
        title="Finish on the device",
        task="Each thread of `least_of_16` finds the least of up to 16 elements, so `out` must be "
        "at least a sixteenth as long as `a`. Use it to return the least element of a NumPy "
        "vector, as a number. Only that number may come back from the device.",
        specification=specification,
        outputs=("the least element",),
        cases=cases,
        starter="""
            @cuda.jit
            def least_of_16(a, out):
                i = cuda.grid(1)
                if i < out.size:
                    least = a[i]
                    for k in range(i + out.size, min(a.size, 16 * out.size), out.size):
                        least = min(least, a[k])
                    out[i] = least


            def relaunch_to_one(a):
                pass
            """,
        lines=6,
        hints=(
            "One launch's output can be the next one's input, without leaving the device.",
            "Loop while more than one value is left. How many do 17 values become?",
        ),
        solution=(least_of_16, relaunch_to_one),
        explanation="The end of a launch is a barrier for the whole grid, and the host need not "
        "wait for it: it queues all the launches and waits once, in the copy. Sixteen to one, a "
        "million values take five launches.",
        budgets=(
            contribution.only_given(least_of_16),
            contribution.kernels_get("a"),
            budgets.copies(
                2,
                "Copy `a` in and one number out. Make the arrays between with cuda.device_array.",
            ),
            Budget(
                "value left by the last launch",
                1,
                left_over,
                "Launch again on the output, until one value is left.",
                rule="The last launch must leave just one value.",
                found="It leaves {used}.",
            ),
        ),
    )


def _jump_to_roots() -> Exercise:
    def specification(parents: np.ndarray) -> np.ndarray:
        while (parents != parents[parents]).any():
            parents = parents[parents]
        return parents

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, threads, trees in ((4, 4, 1), (11, 4, 2), (70, 32, 3), (250, 64, 1)):
            parents = np.empty(size, np.int32)
            for chain in np.array_split(rng.permutation(size), trees):
                parents[chain] = [chain[0], *chain[:-1]]
            yield Case(f"{size} nodes", {"parents": parents}, (blocks_for(size, threads), threads))

    @cuda.jit
    def jump_to_roots(parents: Array) -> None:
        grid, i = cuda.cg.this_grid(), cuda.grid(1)
        reach = 1
        while reach < parents.size:
            if i < parents.size:
                further = parents[parents[i]]
            grid.sync()  # every thread has read
            if i < parents.size:
                parents[i] = further
            grid.sync()  # every thread has written
            reach *= 2

    return Exercise(
        name="jump_to_roots",
        chapter=3,
        title="Grid barriers",
        task="`parents[i]` is the node above node `i` in a tree, and a root is its own parent. "
        "Replace each entry by the root of its tree, in place. There is at least one thread for "
        "each node, in several blocks. A tree may be one long chain, of up to 250 nodes.",
        specification=specification,
        outputs=("parents",),
        cases=cases,
        starter="""
            @cuda.jit
            def jump_to_roots(parents):
                pass
            """,
        lines=10,
        hints=(
            "If every node takes its parent's parent at the same moment, how far up does it point "
            "after one round? After two? After three?",
            "A round is like one of `ring_rounds`, but a parent can be in any block. All threads "
            "must do the same number of rounds, so count until the reach covers `parents.size`.",
        ),
        solution=(jump_to_roots,),
        explanation="This is pointer jumping: the reach doubles in each round, so 8 rounds climb a "
        "chain of 250. `syncthreads` would not do, since it orders nothing between blocks.",
        budgets=(
            budgets.loads_by_one_thread(
                40, "Do not climb one step at a time. Double the reach each round."
            ),
            teamwork.PASS_VALUES,
        ),
    )


EXERCISES = [_relaunch_to_one(), _jump_to_roots()]
