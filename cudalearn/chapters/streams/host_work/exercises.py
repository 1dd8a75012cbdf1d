from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters.streams.exercise_parts import slow_square, starter_with, vector_cases
from cudalearn.exercises import contribution, timeline_budgets
from cudalearn.exercises.model import Case, Exercise
from cudalearn.sim.front_door import work_on_host


def _work_while_you_wait() -> Exercise:
    def specification(a: np.ndarray, chore: Callable[[], float]) -> Any:
        return a**2, chore()

    def chore_with(answer: float) -> Callable[[], float]:
        def chore() -> float:
            work_on_host("chore", 1e-3)
            return answer

        return chore

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for case in vector_cases(rng, "a"):
            yield Case(case.label, {**case.arguments, "chore": chore_with(rng.random())})

    def work_while_you_wait(a: np.ndarray, chore: Callable[[], float]) -> Any:
        device_a = cuda.to_device(a)
        slow_square[4, 64](device_a)
        answer = chore()
        return device_a.copy_to_host(), answer

    return Exercise(
        name="work_while_you_wait",
        chapter=6,
        title="Keep the host busy too",
        task="""
            `chore()` is work for the host that takes as long as the kernel. The author of this
            function meant the two to overlap, and they do not. Make them.
            """,
        specification=specification,
        outputs=("the squares", "the chore's answer"),
        cases=cases,
        starter=starter_with(
            (slow_square,),
            """
            def work_while_you_wait(a, chore):
                stream = cuda.stream()
                device_a = cuda.to_device(a, stream=stream)
                slow_square[4, 64, stream](device_a)
                squares = device_a.copy_to_host(stream=stream)
                answer = chore()
                stream.synchronize()
                return squares, answer
            """,
        ),
        lines=4,
        hints=(
            "`stream.synchronize()` is not the first line at which the host waits. Which is?",
            "What kind of memory does `copy_to_host` fill, when you give it no array?",
        ),
        solution=(slow_square, work_while_you_wait),
        explanation="""
            A copy to pageable memory returns only when it is done, stream or no stream. Either copy
            to a pinned array or, as here, do the chore first. That needs no stream at all, since
            a launch never waits.
            """,
        budgets=(
            contribution.only_given(slow_square),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            timeline_budgets.length(1.5, "The host waits for the kernel before it does its chore."),
        ),
    )


EXERCISES = [_work_while_you_wait()]
