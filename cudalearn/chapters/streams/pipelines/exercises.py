from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.streams.exercise_parts import (
    row_cases,
    slow_square,
    starter_with,
    vector_cases,
)
from cudalearn.exercises import contribution, timeline_budgets
from cudalearn.exercises.model import Budget, Case, Exercise
from cudalearn.pictures.report import Report
from cudalearn.pictures.source import source_of


def _pipeline_with_halo() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a[1:] - a[:-1]

    @cuda.jit
    def slow_rises(a: Array, out: Array) -> None:
        cuda.nanosleep(1_000_000)
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = a[i + 1] - a[i]

    def pipeline_with_halo(a: np.ndarray) -> Any:
        source, result = cuda.pinned_array_like(a), cuda.pinned_array(a.size - 1, a.dtype)
        source[:] = a
        in_flight = []
        for k in range(4):
            start, stop, stream = k * result.size // 4, (k + 1) * result.size // 4, cuda.stream()
            chunk = cuda.to_device(source[start : stop + 1], stream=stream)
            out = cuda.device_array(stop - start, a.dtype)
            slow_rises[4, 64, stream](chunk, out)
            out.copy_to_host(result[start:stop], stream=stream)
            in_flight.append((stream, chunk, out))
        cuda.synchronize()
        return result

    def copies(report: Report, _: Case) -> float:
        activities = [span.activity for span in report.timeline]
        return min(activities.count("to device"), activities.count("to host"))

    own_streams = Budget(
        "streams with a launch",
        4,
        lambda report, _: len({span.stream for span in timeline_budgets.kernels(report)}),
        "Launch the kernel once for each chunk, in that chunk's stream.",
        at_least=True,
    )
    return Exercise(
        name="pipeline_with_halo",
        chapter=6,
        title="A pipeline whose chunks overlap",
        task="""
            Compute the rise from each element to the next, in four chunks. Give each chunk its own
            stream, with its own copy in, launch of `slow_rises[4, 64]` and copy out. `a` is an
            ordinary NumPy array of at least 17 elements.
            """,
        specification=specification,
        outputs=("the rises",),
        # Rounding the chunks' length up would leave a shorter array with only three of them.
        cases=partial(vector_cases, names="a", least=17),
        starter=starter_with(
            (slow_rises,),
            """
            def pipeline_with_halo(a):
                pass
            """,
        ),
        lines=12,
        hints=(
            "Split the result, not the input. Which inputs do results `start` to `stop - 1` need?",
            """
            Neighbouring chunks share an input. If they also share its place on the device, one
            stream reads it while another writes it. Give each chunk its own device arrays.
            """,
        ),
        solution=(slow_rises, pipeline_with_halo),
        explanation="""
            Each chunk copies one extra element, its halo, into an array of its own, so no stream
            depends on another. Two streams may read the same pinned element at once. `in_flight`
            keeps Numba from freeing arrays that the streams are still using.
            """,
        budgets=(
            contribution.only_given(slow_rises),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "copies each way",
                4,
                copies,
                "A copy of the whole array overlaps with nothing. Copy chunk by chunk.",
                at_least=True,
            ),
            timeline_budgets.only_pinned(),
            timeline_budgets.length(
                1.9, "Queue all four chunks, in four streams, before any wait."
            ),
            own_streams,
        ),
    )


def _mend_the_staging() -> Exercise:
    def specification(frames: np.ndarray) -> Any:
        return frames**2

    def mend_the_staging(frames: np.ndarray) -> Any:
        streams = [cuda.stream(), cuda.stream()]
        staging = cuda.pinned_array((2, frames.shape[1]), frames.dtype)
        device, results = cuda.device_array_like(staging), cuda.pinned_array_like(frames)
        for k, frame in enumerate(frames):
            slot, stream = k % 2, streams[k % 2]
            stream.synchronize()
            staging[slot] = frame
            device[slot].copy_to_device(staging[slot], stream=stream)
            slow_square[4, 64, stream](device[slot])
            device[slot].copy_to_host(results[k], stream=stream)
        cuda.synchronize()
        return results

    def per_pair(report: Report, case: Case) -> float:
        return timeline_budgets.kernel_lengths(report) / ((len(case.arguments["frames"]) + 1) // 2)

    def buffers(report: Report, case: Case) -> float:
        """On the host or on the device. A frame that is not copied by itself counts as one."""
        frames = case.arguments["frames"]
        copies = [span for span in report.timeline if span.activity == "to device"]
        staged = [span for span in copies if span.size == frames[0].nbytes]
        ends = {span.source for span in staged}, {span.target for span in staged}
        return max(map(len, ends)) + max(len(frames) - len(staged), 0)

    two_buffers = Budget(
        "buffers",
        2,
        buffers,
        "Keep the two slots, and wait until one is free before you refill it.",
        rule="Every frame must go from one of two pinned buffers to one of two on the device.",
        found="It uses {used} places for them.",
    )
    racy = source_of(mend_the_staging).replace("        stream.synchronize()\n", "")
    return Exercise(
        name="mend_the_staging",
        chapter=6,
        title="Reuse a buffer safely",
        task="""
            Frames arrive one at a time, so they go to the device through two small pinned buffers,
            used in turn. That is *double buffering*, and this version has a race. Mend it with no
            more buffers, and keep two frames in flight.
            """,
        specification=specification,
        outputs=("the squares",),
        cases=partial(row_cases, name="frames"),
        starter=starter_with((slow_square,), racy),
        lines=1,
        hints=(
            "The host runs ahead. When it writes frame 2 into slot 0, has frame 0 been copied?",
            "`cuda.synchronize()` would wait for the other slot too. What waits for just this one?",
        ),
        solution=(slow_square, mend_the_staging),
        explanation="""
            The device buffer is safe, as its stream orders every use of it. The host is in no
            stream, so it must wait before it refills a slot. An event recorded just after the copy
            in would let it go on even sooner.
            """,
        budgets=(
            contribution.only_given(slow_square),
            contribution.kernels_get("frames"),
            contribution.KERNELS_FINISH,
            Budget(
                "kernel lengths for each two frames, on the modelled timeline",
                1.3,
                per_pair,
                "Only one frame is in flight. Wait only for the slot that you are about to refill.",
                rule="On the modelled timeline, two frames may take at most {limit} times as "
                "long as one kernel.",
                found="They take {used} times as long.",
            ),
            timeline_budgets.only_pinned(),
            two_buffers,
        ),
    )


EXERCISES = [_pipeline_with_halo(), _mend_the_staging()]
