from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import contribution
from cudalearn.exercises.model import Budget, Case, Exercise, floats
from cudalearn.pictures.report import Report
from cudalearn.sim.gpus import H100
from cudalearn.sim.occupancy import calculate


def _fullest_sm() -> Exercise:
    def specification(a: np.ndarray) -> np.ndarray:
        return -a

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        telling = (32, 0), (40, 48), (56, 20), (72, 40), (96, 48), (168, 0), (80, 30)
        drawn = (rng.integers((3, 0), (32, 49), (5, 2)) * (8, 1)).tolist()
        for registers, kib in (*telling, *drawn):
            arguments = {"a": floats(rng, 1500), "registers": registers, "shared_kib": kib}
            yield Case(f"{registers} registers and {kib} KiB of shared memory", arguments)

    @cuda.jit
    def negate(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = -a[i]

    def fullest_sm(a: np.ndarray, registers: int, shared_kib: int) -> Any:
        def resident(warps: int) -> int:
            by_registers = 4 * (16384 // (32 * registers)) // warps
            return warps * min(32, 64 // warps, by_registers, 228 // (shared_kib + 1))

        threads = 32 * max(range(1, 33), key=resident)
        out = cuda.device_array_like(a)
        negate[(a.size + threads - 1) // threads, threads](cuda.to_device(a), out)
        return out.copy_to_host()

    def warps(threads: int, case: Case) -> int:
        needs = case.arguments["registers"], 1024 * case.arguments["shared_kib"]
        return calculate(H100, threads, *needs).warps

    def most_warps(case: Case) -> int:
        return max(warps(threads, case) for threads in range(32, 1025, 32))

    def shortfall(report: Report, case: Case) -> float:
        return most_warps(case) - warps(report.launch.block_threads, case)

    def comparison(report: Report, case: Case) -> str:
        yours = warps(report.launch.block_threads, case)
        return f"Your blocks put {yours} warps on an SM, and {most_warps(case)} would fit."

    own_calculation = Budget(
        "calls of occupancy",
        0,
        lambda report, _: report.calculator_calls,
        "Work it out from the limits. Compare with `occupancy` outside your function.",
        rule="Your function may not call `occupancy`.",
        found="It does.",
    )
    return Exercise(
        name="fullest_sm",
        chapter=3,
        title="Write an occupancy calculator",
        task="Pretend that `negate` needs `registers` registers a thread (a multiple of 8) and "
        "`shared_kib` KiB of shared memory a block. Choose the block size that puts the most warps "
        "on an H100's SM. An SM holds at most 32 blocks and 64 warps. It has 228 KiB of shared "
        "memory, and each block takes 1 KiB more than it asks for. Its registers are in four files "
        "of 16,384, and all the registers of one warp must lie in one file. Work it out from "
        "these limits, and use `occupancy` only outside your function, to check yourself.",
        specification=specification,
        outputs=("the negated values",),
        cases=cases,
        starter="""
            @cuda.jit
            def negate(a, out):
                i = cuda.grid(1)
                if i < out.size:
                    out[i] = -a[i]


            def fullest_sm(a, registers, shared_kib):
                threads = 256  # choose better
                out = cuda.device_array_like(a)
                negate[(a.size + threads - 1) // threads, threads](cuda.to_device(a), out)
                return out.copy_to_host()
            """,
        lines=4,
        hints=(
            "There are only 32 block sizes of whole warps. Try them all.",
            "For one size, each of the four limits allows some whole number of blocks. Which of "
            "the four numbers counts?",
            "One file has room for `16384 // (32 * registers)` warps.",
        ),
        solution=(negate, fullest_sm),
        explanation="Blocks come whole, so each limit is rounded down, and the smallest wins. "
        "Registers often favour small blocks, which leave less over. Shared memory favours large "
        "ones, which spread a block's share over more warps.",
        budgets=(
            contribution.only_given(negate),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "warps short of the most that fit on an SM",
                0,
                shortfall,
                "Compare with occupancy(threads, registers=..., shared_bytes=...).",
                rule="Its block size must put as many warps on an SM as any can.",
                found=comparison,
            ),
            own_calculation,
        ),
    )


EXERCISES = [_fullest_sm()]
