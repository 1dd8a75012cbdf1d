from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, contribution
from cudalearn.exercises.model import Case, Exercise, floats


def _take_turns() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        squares = (a - a.min()) ** 2
        return ((squares - squares.mean()) ** 2).max()

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size in (4, 256, 300, 3000):
            yield Case(f"{size} elements", {"a": floats(rng, size)})

    @cuda.jit
    def square_distance(values: Array, centre: float) -> None:
        i = cuda.grid(1)
        if i < values.size:
            distance = values[i] - centre
            values[i] = distance * distance

    def take_turns(a: np.ndarray) -> Any:
        values = cuda.managed_array(a.size, np.float32)
        values[:] = a
        launch = square_distance[(a.size + 255) // 256, 256]
        launch(values, float(values.min()))
        cuda.synchronize()
        launch(values, float(values.mean()))
        cuda.synchronize()
        return float(values.max())

    return Exercise(
        name="take_turns",
        chapter=4,
        title="Share one array between host and device",
        task=(
            "Run the given kernel twice on the values of `a`: first with their minimum as the "
            "centre, then with the mean of the results. Return the largest final value. The host "
            "works out the minimum, the mean and the maximum, and you may not call for any copy "
            "between host and device."
        ),
        specification=specification,
        outputs=("the largest value",),
        cases=cases,
        starter="""
            @cuda.jit
            def square_distance(values, centre):
                i = cuda.grid(1)
                if i < values.size:
                    distance = values[i] - centre
                    values[i] = distance * distance


            def take_turns(a):
                pass  # pass the centre as float(...)
            """,
        lines=8,
        hints=(
            "Which kind of array can both NumPy and a kernel work on?",
            "A launch returns at once. What must come between it and the host's next look?",
        ),
        solution=(square_distance, take_turns),
        explanation=(
            "The code has no copies, but the pages still cross the bus at every turn. Managed "
            "memory is convenient here, and a reduction on the device would be faster."
        ),
        budgets=(
            contribution.only_given(square_distance),
            contribution.kernels_get("a"),
            replace(
                contribution.KERNELS_FINISH,
                rule="The kernel must do both rounds.",
                found="The host does the last.",
                advice="Launch it again, with the mean as the centre.",
            ),
            budgets.copies(0, "Put the values in a cuda.managed_array, and launch on that."),
        ),
        tolerance=1e-4,
    )


EXERCISES = [_take_turns()]
