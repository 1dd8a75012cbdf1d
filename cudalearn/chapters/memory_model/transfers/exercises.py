from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, contribution
from cudalearn.exercises.model import Budget, Case, Exercise, floats
from cudalearn.pictures.report import Report


def _pack_the_pieces() -> Exercise:
    def specification(pieces: list[np.ndarray]) -> Any:
        return np.concatenate([piece**3 for piece in pieces])

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for count in (2, 1, 5, 20):
            pieces = [floats(rng, size) for size in rng.integers(1, 90, count)]
            yield Case(f"a list of {count}", {"pieces": pieces})

    @cuda.jit
    def cube(a: Array) -> None:
        i = cuda.grid(1)
        if i < a.size:
            a[i] = a[i] * a[i] * a[i]

    def pack_the_pieces(pieces: list[np.ndarray]) -> Any:
        packed = cuda.to_device(np.concatenate(pieces))
        cube[(packed.size + 255) // 256, 256](packed)
        return packed.copy_to_host()

    return Exercise(
        name="pack_the_pieces",
        chapter=4,
        title="Cross the bus once each way",
        task=(
            "`pieces` is a list of short vectors of different lengths. Cube every number with the "
            "given kernel, and return the results in order in one NumPy vector."
        ),
        specification=specification,
        outputs=("the cubes",),
        cases=cases,
        starter="""
            @cuda.jit
            def cube(a):
                i = cuda.grid(1)
                if i < a.size:
                    a[i] = a[i] * a[i] * a[i]


            def pack_the_pieces(pieces):
                pass  # however many pieces there are, make two copies
            """,
        lines=3,
        hints=(
            "Does the kernel care where one piece ends and the next begins?",
            "Join the pieces on the host, before anything is copied.",
        ),
        solution=(cube, pack_the_pieces),
        explanation=(
            "Joining the pieces is an extra copy on the host, but for short ones it costs far less "
            "than a transfer and a launch for each."
        ),
        budgets=(
            contribution.only_given(cube),
            contribution.kernels_get("pieces"),
            contribution.KERNELS_FINISH,
            budgets.copies(2, "Every copy has a fixed cost. Join the pieces first."),
            Budget(
                "launch",
                1,
                lambda report, _: len(report.launches),
                "A launch has a fixed cost too. Join the pieces first.",
            ),
        ),
    )


def _leave_it_on_the_host() -> Exercise:
    def specification(table: np.ndarray, indices: np.ndarray) -> Any:
        return table[indices + 1] - table[indices]

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, count in ((2000, 4), (5000, 1), (100_000, 300)):
            indices = rng.integers(0, size - 1, count, dtype=np.int32)
            yield Case(f"{count} of {size:,}", {"table": floats(rng, size), "indices": indices})

    @cuda.jit
    def slopes_at(table: Array, indices: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = table[indices[i] + 1] - table[indices[i]]

    def leave_it_on_the_host(table: np.ndarray, indices: np.ndarray) -> Any:
        out = cuda.device_array(indices.size, np.float32)
        with cuda.mapped(table) as reachable:
            slopes_at[(out.size + 255) // 256, 256](reachable, cuda.to_device(indices), out)
            return out.copy_to_host()

    def share(report: Report, case: Case) -> float:
        copied = sum(span.size for span in report.timeline if span.activity != "on device")
        return float(copied / case.arguments["table"].nbytes)

    advice = "The kernel reads very little of the table. Map it, and let the kernel fetch that."
    return Exercise(
        name="leave_it_on_the_host",
        chapter=4,
        title="Read a table without copying it",
        task=(
            "`table` is large, and the given kernel reads only a few places in it. Run the kernel "
            "without copying the table to the device, and return a NumPy vector."
        ),
        specification=specification,
        outputs=("the slopes",),
        cases=cases,
        starter="""
            @cuda.jit
            def slopes_at(table, indices, out):
                i = cuda.grid(1)
                if i < out.size:
                    out[i] = table[indices[i] + 1] - table[indices[i]]


            def leave_it_on_the_host(table, indices):
                pass  # table and indices are NumPy arrays
            """,
        lines=4,
        hints=(
            "A pinned array is still copied. Which kind of host memory can a kernel read in place?",
            "`with cuda.mapped(table) as reachable:` gives an array to launch on. Fetch the result "
            "before the `with` ends.",
        ),
        solution=(slopes_at, leave_it_on_the_host),
        explanation=(
            "Only the sectors that threads ask for cross the bus. Mapping takes time too, so a "
            "real program maps the table once and keeps it mapped."
        ),
        budgets=(
            contribution.only_given(slopes_at),
            contribution.kernels_get("table", "indices"),
            contribution.KERNELS_FINISH,
            Budget(
                "of the table's size in copies",
                0.1,
                share,
                advice,
                rule="All its copies together may move at most a tenth of the table's size.",
                found="They move {used} times that size.",
            ),
        ),
    )


EXERCISES = [_pack_the_pieces(), _leave_it_on_the_host()]
