"""Lesson 8.4: binary search."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import budgets, teamwork
from cudalearn.exercises.model import Blank, Case, Exercise, blocks_for, floats

_FEW_LOADS = replace(
    costs.loads_by_one_thread(80, "global"), advice="Halve what is left to search at every step."
)


def _read_off_the_curve() -> Exercise:
    def specification(xs: np.ndarray, ys: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return np.interp(queries, xs, ys)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for points, size, threads in ((2, 6, 8), (5, 20, 8), (64, 70, 32), (1000, 200, 64)):
            xs = (rng.uniform(0.5, 2, points) ** 3).cumsum().astype(np.float32)
            queries = rng.uniform(xs[0], xs[-1], size).astype(np.float32)
            queries[1:6] = xs[0] - 1, xs[0], xs[points // 2], xs[-1], xs[-1] + 1
            arguments = {"xs": xs, "ys": floats(rng, points), "queries": queries}
            yield Case(
                f"{points} points and {size} queries",
                {**arguments, "out": Blank(size)},
                (blocks_for(size, threads), threads),
            )

    @cuda.jit
    def read_off_the_curve(xs: Array, ys: Array, queries: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < queries.size:
            left, right = 0, xs.size - 1
            x = min(max(queries[i], xs[left]), xs[right])
            while right - left > 1:  # x stays between xs[left] and xs[right]
                middle = (left + right) // 2
                if xs[middle] < x:
                    left = middle
                else:
                    right = middle
            share = (x - xs[left]) / (xs[right] - xs[left])
            out[i] = ys[left] + share * (ys[right] - ys[left])

    return Exercise(
        name="read_off_the_curve",
        chapter=8,
        title="Search for an interval",
        task=(
            "A curve joins the points `(xs[k], ys[k])` by straight lines, and is level before "
            "the first and after the last. There are at least two points, and `xs` rises by "
            "uneven steps. Give the curve's height at each query. There is a thread for each."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def read_off_the_curve(xs, ys, queries, out):
                i = cuda.grid(1)
            """,
        lines=11,
        hints=(
            "You need the two points on either side of the query. Keep an index for each, and "
            "bring them together. When do you stop?",
            "What happens to a query beyond the ends if you first move it to the nearest end?",
        ),
        solution=(read_off_the_curve,),
        explanation=(
            "Say what stays true in the loop, here that `x` lies between two points, and the "
            "ends need no cases of their own. Ten steps find the interval among a thousand."
        ),
        budgets=(_FEW_LOADS,),
        tolerance=1e-3,
    )


def _merge_by_place() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sort(np.concatenate([a, b]))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for label, sizes, shift in (
            ("3 and 4 elements", (3, 4), 0),
            ("all of b below all of a", (9, 1), -999),
            ("all of b above all of a", (5, 40), 999),
            ("400 and 333 elements, with ties", (400, 333), 0),
        ):
            a, b = (np.sort(rng.integers(0, 500, size, dtype=np.int32)) for size in sizes)
            arguments = {"a": a, "b": b + shift, "out": Blank(sum(sizes), np.int32)}
            yield Case(label, arguments, (blocks_for(sum(sizes), 64), 64))

    @cuda.jit
    def merge_by_place(a: Array, b: Array, out: Array) -> None:
        k = cuda.grid(1)
        if k < out.size:
            low, high = max(0, k - b.size), min(k, a.size)  # how many of out[:k] come from a
            while low < high:
                middle = (low + high) // 2
                if a[middle] <= b[k - 1 - middle]:
                    low = middle + 1
                else:
                    high = middle
            i, j = low, k - low
            out[k] = a[i] if j == b.size or (i < a.size and a[i] <= b[j]) else b[j]

    return Exercise(
        name="merge_by_place",
        chapter=8,
        title="Merge from the other side",
        task=(
            "Merge the sorted arrays `a` and `b`, with coalesced stores: let thread `k` find out "
            "what belongs in `out[k]`. One search is enough. There is a thread for each element "
            "of `out`."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def merge_by_place(a, b, out):
                k = cuda.grid(1)
            """,
        lines=10,
        hints=(
            "`out[:k]` is made of `a[:i]` and `b[:k - i]`, for some `i`. If you knew `i`, which "
            "two elements could `out[k]` be?",
            "Search for `i`. A guess is too small if the first element that it leaves in `a` "
            "should have come before the last that it takes from `b`.",
            "`i` is at least `k - b.size` and 0, and at most `k` and `a.size`. At the end, either "
            "array may be used up.",
        ),
        solution=(merge_by_place,),
        explanation=(
            "A binary search needs no table, only a question whose answer changes once. This one "
            "is known as the merge path. Libraries use it to find where each thread's share of "
            "`out` begins, and merge the few elements after that one by one."
        ),
        budgets=(budgets.sectors_per_request("store", 4), _FEW_LOADS, teamwork.SHARED_WORK),
    )


EXERCISES = [_read_off_the_curve(), _merge_by_place()]
