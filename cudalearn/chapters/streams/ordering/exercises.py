from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.streams import new_stream
from cudalearn.chapters.streams.exercise_parts import slow_square, starter_with, vector_cases
from cudalearn.exercises import contribution, timeline_budgets
from cudalearn.exercises.model import Budget, Case, Exercise
from cudalearn.pictures.report import Report


def _own_stream_round_trip() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return np.maximum(a, b)

    @cuda.jit
    def larger(a: Array, b: Array, out: Array) -> None:
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = max(a[i], b[i])

    def own_stream_round_trip(a: np.ndarray, b: np.ndarray) -> Any:
        stream, host = cuda.stream(), cuda.pinned_array((3, a.size), a.dtype)
        host[0], host[1] = a, b
        inputs, out = cuda.to_device(host[:2], stream=stream), cuda.device_array_like(a)
        larger[4, 64, stream](inputs[0], inputs[1], out)
        out.copy_to_host(host[2], stream=stream)
        stream.synchronize()
        return host[2]

    return Exercise(
        name="own_stream_round_trip",
        chapter=6,
        title="Move a round trip into a stream",
        task="""
            This function is right, but it holds up the host at each copy, and every other stream
            throughout. Rewrite it so that all its work is in a stream of its own, and the host
            waits just once, at the end. `a` and `b` are ordinary NumPy arrays.
            """,
        specification=specification,
        outputs=("the maxima",),
        cases=vector_cases,
        starter=starter_with(
            (larger,),
            """
            def own_stream_round_trip(a, b):
                out = cuda.device_array_like(a)
                larger[4, 64](cuda.to_device(a), cuda.to_device(b), out)
                return out.copy_to_host()
            """,
        ),
        lines=7,
        hints=(
            "Which kind of host memory can the GPU copy without the host's help?",
            "`copy_to_host()` with no array makes a pageable one. Give it a pinned one to fill.",
            "That copy returns before the data has arrived. What must come before `return`?",
        ),
        solution=(larger, own_stream_round_trip),
        explanation="""
            The stream keeps the copy in, the kernel and the copy out in order, so only the host's
            reading needs a wait. Each array in flight has its own part of the pinned memory:
            reusing one part for `a` and then `b` would overwrite `a` before it had been copied.
            """,
        budgets=(
            contribution.only_given(larger),
            contribution.kernels_get("a", "b"),
            timeline_budgets.no_default_stream(),
            timeline_budgets.only_pinned(),
            timeline_budgets.one_wait(),
        ),
    )


def _beside_the_default_stream() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return a**4, b**2

    def library_square(b: np.ndarray) -> Any:
        device_b = cuda.to_device(b)
        slow_square[4, 64](device_b)
        return device_b.copy_to_host()

    def beside_the_default_stream(a: np.ndarray, b: np.ndarray) -> Any:
        stream = new_stream(non_blocking=True)
        device_a = cuda.to_device(a, stream=stream)
        slow_square[4, 64, stream](device_a)
        slow_square[4, 64, stream](device_a)
        squares = library_square(b)
        fourth_powers = device_a.copy_to_host(stream=stream)
        stream.synchronize()
        return fourth_powers, squares

    def beside(report: Report, _: Case) -> float:
        kernels = timeline_budgets.kernels(report)
        theirs = [span for span in kernels if span.stream == timeline_budgets.DEFAULT]
        return sum(
            any(span.start < other.end and other.start < span.end for other in theirs)
            for span in kernels
            if span not in theirs
        )

    return Exercise(
        name="beside_the_default_stream",
        chapter=6,
        title="Work beside a library",
        task="""
            `library_square` is someone else's code: it uses the default stream, and you may not
            change it. Call it on `b`. Meanwhile raise `a` to the fourth power, with two launches
            of `slow_square[4, 64]`. Return both results.
            """,
        specification=specification,
        outputs=("the fourth powers", "the squares"),
        cases=vector_cases,
        starter=starter_with(
            (slow_square, library_square),
            """
            def beside_the_default_stream(a, b):
                pass
            """,
            "new_stream",
        ),
        lines=8,
        hints=(
            "Which kind of stream does the default stream not wait for?",
            "`library_square` returns only when it has finished. Queue your own work before it.",
            "The default stream will not wait for your kernels when it copies, either.",
        ),
        solution=(slow_square, library_square, beside_the_default_stream),
        explanation="""
            A stream from `cuda.stream()` would take turns with the library. A non-blocking one
            does not, and in return nothing is ordered for you: both of its copies name the stream.
            """,
        budgets=(
            contribution.only_given(slow_square),
            contribution.kernels_get("a", "b"),
            contribution.KERNELS_FINISH,
            Budget(
                "kernel running beside one in the default stream",
                1,
                beside,
                "Queue your launches in a non-blocking stream, and then call the library.\n"
                "Do not wait in between, as a copy to pageable memory would.",
                at_least=True,
                rule="One of your kernels must run beside the library's.",
                found="None does.",
            ),
            timeline_budgets.length(
                2.5, "Queue both of your launches before you call the library."
            ),
        ),
    )


EXERCISES = [_own_stream_round_trip(), _beside_the_default_stream()]
