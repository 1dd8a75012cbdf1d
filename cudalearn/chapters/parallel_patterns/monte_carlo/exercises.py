"""Lesson 8.7: random numbers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import budgets, teamwork
from cudalearn.exercises.model import Budget, Case, Exercise, blocks_for
from cudalearn.pictures.report import Report
from cudalearn.sim.cuda.random import xoroshiro128p_dtype
from cudalearn.sim.gpus import WARP_SIZE


def uniform_float32(states: np.ndarray, index: int) -> np.float32:
    """`cuda.random.xoroshiro128p_uniform_float32`, for states on the host."""
    first, second = states[index].item()
    both, word = first ^ second, 2**64
    states[index] = (
        (first << 55 ^ first >> 9 ^ both ^ both << 14) % word,
        (both << 36 ^ both >> 28) % word,
    )
    return np.float32(((first + second) % word >> 11) / 2**53)


def _global_atomics_per_warp(report: Report, _: Case) -> float:
    return budgets.global_atomics(report) * WARP_SIZE / report.launch.threads


def _draws_to_pass_one() -> Exercise:
    def specification(states: np.ndarray, trials: int) -> tuple[Any, np.ndarray]:
        draws = 0
        for trial in range(trials):
            so_far = np.float32(0)
            while so_far <= 1:
                so_far += uniform_float32(states, trial % states.size)  # as cuda.random would
                draws += 1
        return [draws], states

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, trials, threads in ((32, 32, 32), (32, 5, 32), (50, 120, 64), (300, 1000, 128)):
            words = rng.integers(1, 2**64, 2 * size, dtype=np.uint64)
            arguments = {"states": words.view(xoroshiro128p_dtype), "trials": trials}
            yield Case(
                f"{trials} trials with {size} states",
                {**arguments, "total": np.zeros(1, np.int64)},
                (blocks_for(size, threads), threads),
            )

    @cuda.jit
    def draws_to_pass_one(states: Array, trials: int, total: Array) -> None:
        i, draws = cuda.grid(1), 0
        if i < states.size:
            for _ in range(i, trials, states.size):
                so_far = np.float32(0)
                while so_far <= 1:
                    so_far += cuda.random.xoroshiro128p_uniform_float32(states, i)
                    draws += 1
        for step in range(5):
            draws += cuda.shfl_down_sync(0xFFFFFFFF, draws, 16 >> step)
        if cuda.laneid == 0:
            cuda.atomic.add(total, 0, draws)

    return Exercise(
        name="draws_to_pass_one",
        chapter=8,
        title="Estimate another constant",
        task=(
            "In one trial, you add up uniform float32 numbers until their sum is over 1. Run "
            "`trials` trials in all, and add the number of draws that they took to `total[0]`. "
            "Trial `t` draws from state `t % states.size`, which it leaves advanced. There is at "
            "least a thread for each state, in blocks of whole warps. Then try your kernel on "
            "100,000 trials: what is the mean number of draws?"
        ),
        specification=specification,
        outputs=("total", "states"),
        cases=cases,
        starter="""
            @cuda.jit
            def draws_to_pass_one(states, trials, total):
                i = cuda.grid(1)
            """,
        lines=10,
        hints=(
            "Two threads must never share a state. So which trials are thread `i`'s?",
            "Lanes finish at different times, and some have no state. Where must the shuffles "
            "stand, so that all 32 reach them?",
        ),
        solution=(draws_to_pass_one,),
        explanation=(
            "The mean is e, 2.718. The loop strides by the number of states, not of threads, so "
            "the result depends only on the seed and on that number, and any launch that covers "
            "the states gives the same one."
        ),
        budgets=(
            Budget(
                "atomic on global memory for each warp",
                1,
                _global_atomics_per_warp,
                "Count in a register, and add up the warp's counts before the atomic.",
                rule="A warp may make only one atomic on global memory.",
                found="Yours make {used} each.",
            ),
            replace(
                costs.loads_by_one_thread(100, "global"),
                advice="Let each thread run the trials of one state.",
            ),
            teamwork.PASS_VALUES,
            teamwork.SHARED_WORK,
        ),
    )


EXERCISES = [_draws_to_pass_one()]
