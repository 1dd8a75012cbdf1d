from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, teamwork
from cudalearn.exercises.model import Budget, Case, Exercise, integers
from cudalearn.pictures.report import Report


def _ring_rounds() -> Exercise:
    def specification(rings: np.ndarray, rounds: int) -> Any:
        for _ in range(rounds):
            rings = np.roll(rings, 1, axis=1) + np.roll(rings, -1, axis=1)
        return rings

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for count, size, threads, rounds in (
            (1, 4, 4, 1),
            (2, 5, 8, 2),
            (3, 64, 64, 3),
            (4, 70, 128, 5),
        ):
            arguments = {"rings": integers(rng, count, size), "rounds": rounds}
            yield Case(f"rings of {size}, and rounds = {rounds}", arguments, (count, threads))

    @cuda.jit
    def ring_rounds(rings: Array, rounds: int) -> None:
        ring, t = rings[cuda.blockIdx.x], cuda.threadIdx.x
        for _ in range(rounds):
            if t < ring.size:
                value = ring[(t - 1) % ring.size] + ring[(t + 1) % ring.size]
            cuda.syncthreads()  # every thread has read
            if t < ring.size:
                ring[t] = value
            cuda.syncthreads()  # every thread has written

    def barriers(report: Report, case: Case) -> float:
        # Rounded down, which leaves room for one barrier before the loop.
        rounds = max(case.arguments["rounds"], 2)
        return float(report.counters["barriers"] // (budgets.warps(report) * rounds))

    return Exercise(
        name="ring_rounds",
        chapter=3,
        title="Barriers in a loop",
        task="Each row of `rings` is a ring of numbers, and has a block with at least one thread "
        "for each. In a round, every number is replaced by the sum of its two neighbours. Do "
        "`rounds` rounds, in place.",
        specification=specification,
        outputs=("rings",),
        cases=cases,
        starter="""
            @cuda.jit
            def ring_rounds(rings, rounds):
                pass
            """,
        lines=8,
        hints=(
            "No thread may write until its neighbours have read. What must be true before a thread "
            "reads again, in the next round?",
            "A round needs two barriers, and the spare threads must reach both.",
        ),
        solution=(ring_rounds,),
        explanation="One barrier keeps a round's writes after its reads. The other, which is the "
        "one that people forget, keeps the next round's reads after those writes.",
        budgets=(
            Budget(
                "barriers in a round",
                2,
                barriers,
                "Wait once after the reads, and once after the writes.",
            ),
            budgets.stores_per_thread(5),
            teamwork.PASS_VALUES,
        ),
    )


EXERCISES = [_ring_rounds()]
