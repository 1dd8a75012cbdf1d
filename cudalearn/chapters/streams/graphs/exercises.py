from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.streams import capture
from cudalearn.chapters.streams.exercise_parts import starter_with
from cudalearn.exercises import contribution
from cudalearn.exercises.model import Budget, Case, Exercise
from cudalearn.pictures.report import Report


def _replay_the_steps() -> Exercise:
    def specification(a: np.ndarray, steps: int) -> Any:
        for _ in range(steps):
            a = (2 * a + np.roll(a, -1)) % 1009
        return a

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, steps in ((5, 100), (33, 101), (70, 127)):
            a = rng.integers(0, 1009, size, dtype=np.int32)
            yield Case(f"{size} elements and {steps} steps", {"a": a, "steps": steps})

    @cuda.jit
    def stir(old: Array, new: Array) -> None:
        i = cuda.grid(1)
        if i < old.size:
            new[i] = (2 * old[i] + old[(i + 1) % old.size]) % 1009

    def replay_the_steps(a: np.ndarray, steps: int) -> Any:
        stream, buffers = cuda.stream(), [cuda.to_device(a), cuda.device_array_like(a)]

        def issue(count: int) -> None:
            for k in range(count):
                stir[(a.size + 127) // 128, 128, stream](buffers[k % 2], buffers[1 - k % 2])

        replay = capture(stream, lambda: issue(10))
        for _ in range(steps // 10):
            replay()
        issue(steps % 10)
        return buffers[steps % 2].copy_to_host()

    def per_step(report: Report, case: Case) -> float:
        return float(1e6 * max(span.end for span in report.timeline) / case.arguments["steps"])

    every_step = Budget(
        "steps without a launch",
        0,
        lambda report, case: case.arguments["steps"] - len(report.launches),
        "A graph saves calls by the host. The GPU still runs the kernel once for each step.",
        rule="The kernel must run once for each step.",
        found="It misses {used} of them.",
    )
    return Exercise(
        name="replay_the_steps",
        chapter=6,
        title="Fewer calls from the host",
        task="""
            This loop spends nearly all its time launching. Speed it up with a graph, leaving the
            kernel as it is. `steps` is any number from 100 up. Capturing a launch costs the host as
            much as making it.
            """,
        specification=specification,
        outputs=("the last state",),
        cases=cases,
        starter=starter_with(
            (stir,),
            """
            def replay_the_steps(a, steps):
                old, new = cuda.to_device(a), cuda.device_array_like(a)
                for _ in range(steps):
                    stir[(a.size + 127) // 128, 128](old, new)
                    old, new = new, old
                return old.copy_to_host()
            """,
            "capture",
        ),
        lines=10,
        hints=(
            "A graph of all the steps, replayed once, saves nothing. Nor does a graph of one step.",
            """
            A graph remembers addresses, and swapping Python's names does not change them. After
            how many steps is the state back in the array where it began?
            """,
            "Replay a graph of ten steps, and launch the steps that are left over by hand.",
        ),
        solution=(stir, replay_the_steps),
        explanation="""
            The graph has an even number of steps, so each replay starts from the same array. For
            127 steps the host makes 10 captures, 12 replays and 7 launches, in place of 127.
            """,
        budgets=(
            contribution.only_given(stir),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "microseconds a step, on the modelled timeline",
                16,
                per_step,
                "A call costs the host 25 microseconds. Capture a few steps, and replay them.",
                rule="On the modelled timeline, a step may take at most {limit} microseconds.",
                found="It takes {used}.",
            ),
            every_step,
        ),
    )


EXERCISES = [_replay_the_steps()]
