from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets
from cudalearn.exercises.model import Exercise, vector_cases


def _add_ten() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a + 10

    @cuda.jit
    def add_ten(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] + np.float32(10)

    return Exercise(
        name="add_ten",
        chapter=0,
        title="Your first line of a kernel",
        task=(
            "Replace `pass`, so that each thread adds 10 to its own element of `a` and stores "
            "the sum in `out`. The whole launch then does what this NumPy function does."
        ),
        specification=specification,
        cases=vector_cases,
        starter="""
            @cuda.jit
            def add_ten(a, out):
                i = cuda.grid(1)
                if i < out.size:
                    pass  # your line goes here
            """,
        lines=1,
        hints=(
            "This thread's number is `i`. Which element of `a` is its own, and where does its "
            "result go?",
            "A kernel returns nothing. It assigns to `out[i]`.",
        ),
        solution=(add_ten,),
        explanation=(
            "There is no loop, because each element has a thread of its own. A plain `10` passes "
            "too; chapter 2 explains why `np.float32(10)` is the better habit."
        ),
        budgets=(budgets.stores_per_thread(),),
    )


def _last_first() -> Exercise:
    def specification(a: np.ndarray) -> np.ndarray:
        return a[::-1]

    @cuda.jit
    def last_first(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[a.size - 1 - i]

    return Exercise(
        name="last_first",
        chapter=0,
        title="Mend a kernel from its error message",
        task=(
            "This kernel should reverse an array, and it has two mistakes. Run the check, read "
            "what it says, mend that, and run it again."
        ),
        specification=specification,
        cases=vector_cases,
        starter="""
            @cuda.jit
            def last_first(a, out):
                i = cuda.grid(1)
                out[i] = a[a.size - i]
            """,
        lines=2,
        hints=(
            "Which element does thread 0 read? What is the index of the last element?",
            "A launch often has more threads than there are elements. What should the spare ones "
            "do?",
        ),
        solution=(last_first,),
        explanation=(
            "The last index is `a.size - 1`, and the `if` keeps spare threads away from both "
            "arrays."
        ),
        budgets=(budgets.stores_per_thread(),),
    )


EXERCISES = [_add_ten(), _last_first()]
