from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.programming_model.exercise_parts import host_vectors
from cudalearn.exercises import budgets, contribution, teamwork
from cudalearn.exercises.model import (
    Budget,
    Case,
    Exercise,
)
from cudalearn.pictures.report import Report


def _fuse() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return (a - b) ** 2

    @cuda.jit
    def squared_difference(a: Array, b: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            difference = a[i] - b[i]
            out[i] = difference * difference

    def fuse(a: np.ndarray, b: np.ndarray) -> Any:
        out = cuda.device_array_like(a)
        squared_difference[(a.size + 255) // 256, 256](cuda.to_device(a), cuda.to_device(b), out)
        return out.copy_to_host()

    def bytes_each(report: Report, case: Case) -> float:
        counters = report.counters
        return float(
            (counters["global_load_bytes"] + counters["global_store_bytes"])
            / case.arguments["a"].size
        )

    def flops_each(report: Report, case: Case) -> float:
        return float(sum(launch.flops for launch in report.launches) / case.arguments["a"].size)

    return Exercise(
        name="fuse",
        chapter=2,
        title="Move fewer bytes",
        task=(
            "This pair of kernels is limited by memory, so the way to speed it up is to move "
            "fewer bytes. Get the same result with no more traffic than reading each input once "
            "and writing the output once."
        ),
        specification=specification,
        outputs=("the squared differences",),
        cases=host_vectors,
        starter="""
            @cuda.jit
            def subtract(a, b, out):
                i = cuda.grid(1)
                if i < out.size:
                    out[i] = a[i] - b[i]


            @cuda.jit
            def square(a, out):
                i = cuda.grid(1)
                if i < out.size:
                    x = a[i]
                    out[i] = x * x


            def fuse(a, b):
                between, out = cuda.device_array_like(a), cuda.device_array_like(a)
                blocks = (a.size + 255) // 256
                subtract[blocks, 256](cuda.to_device(a), cuda.to_device(b), between)
                square[blocks, 256](between, out)
                return out.copy_to_host()
            """,
        lines=4,
        hints=(
            "Which array is written only so that it can be read again?",
            "A thread's variables live in registers, and cost no memory traffic. Could one "
            "kernel do both steps?",
        ),
        solution=(squared_difference, fuse),
        explanation=(
            "One kernel moves 12 bytes for each element where two moved 20, for the same two "
            "flops. Joining kernels like this is called *fusion*, and it is why a hand-written "
            "kernel can beat a chain of array operations."
        ),
        budgets=(
            contribution.kernels_get("a", "b"),
            contribution.KERNELS_FINISH,
            Budget(
                "bytes loaded and stored for each element",
                12,
                bytes_each,
                "Keep what lies between the two steps in a variable, and load each input once.\n"
                + budgets.EVERY_INDEX_LOADS,
                rule="It may load and store at most {limit} bytes for each element.",
                found="It moves {used}.",
            ),
            Budget(
                "flops on the GPU for each element",
                2,
                flops_each,
                "Do both steps in the kernel.",
                at_least=True,
                rule="Kernels must do at least {limit} flops for each element.",
                found="They do {used}.",
            ),
            teamwork.BUSY_LANES,
        ),
    )


EXERCISES = [_fuse()]
