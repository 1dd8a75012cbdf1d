"""Lessons 7.5 and 7.6: kernels that never start, and are not right once they do."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.finding_bugs import costs
from cudalearn.exercises import budgets, contribution
from cudalearn.exercises.model import Blank, Budget, Case, Exercise, blocks_for, integers
from cudalearn.pictures.report import Report

_LONGEST_ROW = 4200


def _steps_left_to_the_host(report: Report, case: Case) -> float:
    """Of finding the least value and subtracting it, for rows too long to keep in registers."""
    a = case.arguments["a"]
    if a.shape[1] < _LONGEST_ROW:
        return 0
    least, reads, subtracted = a[-1].min(), 0, False
    for touch in (touch for launch in report.launches for touch in launch.touches or ()):
        if touch.kind != "load":
            subtracted |= a[-1].max() - least in touch.values
        # An array with just one value for each row holds minima, not recordings.
        if touch.kind != "store" and np.prod(touch.array.shape) > len(a):
            # An atomic that subtracts the least element from itself leaves 0.
            reads += int(np.sum(touch.values == (least if touch.kind == "load" else 0)))
    # Subtracting reads the least element once, and finding it takes another read.
    found = reads > int(subtracted)
    return (not found) + (not subtracted)


def _mend_the_launch() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a - a.min(axis=1, keepdims=True)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for shape in ((2, 5), (3, 200), (2, 1025), (2, _LONGEST_ROW)):
            a = integers(rng, *shape)
            a[-1, -1] = -100  # where a kernel that stops short will miss it
            yield Case(f"a matrix of shape {shape}", {"a": a})

    @cuda.jit
    def remove_baseline(m: Array) -> None:
        least = cuda.shared.array(1, np.int32)
        row, t = m[cuda.blockIdx.x], cuda.threadIdx.x
        if t == 0:
            least[0] = row[0]
        cuda.syncthreads()  # there is a value to compare with
        for k in range(t, row.size, cuda.blockDim.x):
            cuda.atomic.min(least, 0, row[k])
        cuda.syncthreads()  # every element has been compared
        for k in range(t, row.size, cuda.blockDim.x):
            row[k] -= least[0]

    def mend_the_launch(a: np.ndarray) -> Any:
        m = cuda.to_device(a)
        remove_baseline[len(a), 256](m)
        return m.copy_to_host()

    return Exercise(
        name="mend_the_launch",
        chapter=7,
        title="The recordings got longer",
        task="""
            Each row of an int32 matrix is a recording, and a block subtracts the row's least value
            from all of it. (`cuda.atomic.min` is like `cuda.atomic.add`, but keeps the smaller
            value.) Make that work for rows of any length. You may change both functions, but
            kernels must still do both steps: find the least value, and subtract it.
            """,
        specification=specification,
        outputs=("the recordings",),
        cases=cases,
        starter="""
            @cuda.jit
            def remove_baseline(m):
                least = cuda.shared.array(1, np.int32)
                row, t = m[cuda.blockIdx.x], cuda.threadIdx.x
                if t == 0:
                    least[0] = row[0]
                cuda.syncthreads()  # there is a value to compare with
                cuda.atomic.min(least, 0, row[t])
                cuda.syncthreads()  # every element has been compared
                row[t] -= least[0]


            def mend_the_launch(a):
                m = cuda.to_device(a)
                remove_baseline[a.shape[0], a.shape[1]](m)
                return m.copy_to_host()
            """,
        lines=5,
        hints=(
            "You could give a long row several blocks. But could they share `least`?",
            "Keep one block of a fixed size for each row, and give each thread several elements.",
        ),
        solution=(remove_baseline, mend_the_launch),
        explanation="""
            The finding was at the launch, but the cause was in the kernel, which needed a thread
            for each element. Capping the block at 1,024 threads would turn a loud error into a
            quiet wrong result. Now the size of the block affects only the speed.
            """,
        budgets=(
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "loads by any one thread",
                600,
                lambda report, _: costs.most_by_one_thread(report, lambda t: t.kind == "load"),
                "Share each row out among a warp of threads or more, in both steps.",
                rule="No thread may make more than {limit} loads.",
                found="One makes {used}.",
            ),
            Budget(
                "steps left to the host",
                0,
                _steps_left_to_the_host,
                "Find each row's least value in a kernel, and subtract it in a kernel.",
                rule="Kernels must both find the least value and subtract it.",
                found="The host does {used} of those steps.",
            ),
        ),
    )


def _mend_the_lookup() -> Exercise:
    def specification(prices: np.ndarray, items: np.ndarray) -> Any:
        is_known = (items >= 0) & (items < prices.size)
        return np.where(is_known, prices[items * is_known], 0)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, launch in ((6, (1, 2)), (100, (2, 16)), (250, (2, 32))):
            items = rng.integers(-3, 12, size, dtype=np.int32)
            items[:6] = -1, 8, 9, 0, 3, 5
            prices = rng.integers(1, 100, 9, dtype=np.int32)
            arguments = {"prices": prices, "items": items, "out": Blank((size,), np.int32)}
            yield Case(f"{size} items", arguments, launch)

    @cuda.jit
    def mend_the_lookup(prices: Array, items: Array, out: Array) -> None:
        for i in range(cuda.grid(1), items.size, cuda.gridsize(1)):
            item = items[i]
            out[i] = prices[item] if 0 <= item < prices.size else 0

    return Exercise(
        name="mend_the_lookup",
        chapter=7,
        title="An assert is not a guard",
        task="""
            This kernel looks up the price of each item. Some items are not in the list of prices,
            and those cost 0. On a GPU it gives no error, yet even some known items get no price.
            """,
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def mend_the_lookup(prices, items, out):
                for i in range(cuda.grid(1), items.size, cuda.gridsize(1)):
                    item = items[i]
                    assert 0 <= item < prices.size, "unknown item"
                    out[i] = prices[item]
            """,
        lines=2,
        hints=(
            "A thread has several items. What becomes of the rest when its assert fails?",
            "An unknown item is ordinary input here. Use an `if`, and write a result either way.",
        ),
        solution=(mend_the_lookup,),
        explanation="""
            A failed assert ended its thread, and with it every later iteration of that thread's
            loop. Deleting the assert would read outside the list. Keep asserts for what must never
            happen, and handle what can happen with an `if`.
            """,
        budgets=(budgets.even_shares(),),
    )


def _mend_the_edges() -> Exercise:
    def specification(image: np.ndarray) -> Any:
        padded = np.pad(image.astype(int), (1, 0), mode="edge")
        here, left, above = padded[1:, 1:], padded[1:, :-1], padded[:-1, 1:]
        return np.clip(abs(here - left) + abs(here - above), 0, 255)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((4, 6), (1, 5), (9, 20), (20, 35)):
            image = rng.integers(0, 256, (rows, columns), dtype=np.uint8)
            arguments = {"image": image, "out": Blank(image.shape, np.uint8)}
            launch = ((blocks_for(columns, 16), blocks_for(rows, 8)), (16, 8))
            yield Case(f"an image of shape {image.shape}", arguments, launch)

    @cuda.jit
    def mend_the_edges(image: Array, out: Array) -> None:
        x, y = cuda.grid(2)
        if y < image.shape[0] and x < image.shape[1]:
            here = np.int32(image[y, x])
            left, above = image[y, max(x - 1, 0)], image[max(y - 1, 0), x]
            strength = abs(here - left) + abs(here - above)
            out[y, x] = min(strength, 255)

    return Exercise(
        name="mend_the_edges",
        chapter=7,
        title="One loud bug and two quiet ones",
        task="""
            This kernel marks the edges in a uint8 image, by how much each pixel differs from the
            one to its left and the one above. Where there is no such neighbour, the difference is
            0. It does not compile. Once it does, it breaks no rule and is still wrong: launch it
            on a tiny image of your own, and look.
            """,
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def mend_the_edges(image, out):
                x, y = cuda.grid(2)
                if y < image.shape[0] and x < image.shape[1]:
                    here = image[y, x]
                    left, above = image[y, x - 1], image[y - 1, x]
                    strength = abs(here - left) + abs(here - above)
                    out[y, x] = np.clip(strength, 0, 255)
            """,
        lines=3,
        hints=(
            "Do not just delete the clipping. What would a uint8 make of 300?",
            "Ask `explain` for its advice about the first row and the first column.",
            """
            Print `here - left` for a pixel that is darker than its neighbour. In a kernel,
            `np.int32(...)` makes a number signed, and `int(...)` does not.
            """,
        ),
        solution=(mend_the_edges,),
        explanation="""
            `min` does the clipping that `np.clip` cannot. An index of -1 fetched the far side of
            the image. And the difference of two unsigned numbers is unsigned, so 3 - 5 was about
            1.8e19, and `abs` had nothing to do. One signed operand makes it signed.
            """,
        budgets=(budgets.stores_per_thread(),),
    )


EXERCISES = [_mend_the_launch(), _mend_the_lookup(), _mend_the_edges()]
