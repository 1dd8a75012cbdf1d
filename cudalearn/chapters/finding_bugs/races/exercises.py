"""Lesson 7.3: races within a block, between blocks and between streams."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs as tile_costs
from cudalearn.chapters.streams.exercise_parts import slow_square
from cudalearn.exercises import budgets, contribution, teamwork, timeline_budgets
from cudalearn.exercises.model import Blank, Budget, Case, Exercise, floats
from cudalearn.pictures.source import source_of


def _mend_the_second_sum() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return (a - a.mean(axis=1, keepdims=True)) / a.std(axis=1, keepdims=True)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for shape in ((1, 64), (2, 9), (5, 50)):
            arguments = {"a": floats(rng, *shape), "out": Blank(shape)}
            yield Case(f"a matrix of shape {shape}", arguments, (shape[0], 64))

    @cuda.jit(device=True)
    def total_for_all(tile: Array, value: Any) -> Any:
        t = cuda.threadIdx.x
        tile[t] = value
        cuda.syncthreads()
        for half in (32, 16, 8, 4, 2, 1):
            if t < half:
                tile[t] += tile[t + half]
            cuda.syncthreads()
        total = tile[0]
        cuda.syncthreads()  # every thread has read the total, so the tile is free again
        return total

    @cuda.jit
    def mend_the_second_sum(a: Array, out: Array) -> None:
        tile = cuda.shared.array(64, np.float32)
        row, t = cuda.blockIdx.x, cuda.threadIdx.x
        inside, count, zero = t < a.shape[1], np.float32(a.shape[1]), np.float32(0)
        x = a[row, t] if inside else zero
        mean = total_for_all(tile, x) / count
        centred = x - mean if inside else zero
        variance = total_for_all(tile, centred * centred) / count
        if inside:
            out[row, t] = centred / math.sqrt(variance)

    helper = source_of(total_for_all).partition("total = ")[0] + "return tile[0]"
    return Exercise(
        name="mend_the_second_sum",
        chapter=7,
        title="A helper that is right only once",
        task="""
            A block of 64 threads shifts and scales a row of up to 64 elements, to a mean of 0 and a
            standard deviation of 1. `total_for_all` gives every thread the block's sum. It has been
            in use for years, and has a barrier after every write. Mend the race with no more shared
            memory.
            """,
        specification=specification,
        cases=cases,
        starter=f"import math\n\n\n{helper}\n\n\n{source_of(mend_the_second_sum)}",
        lines=3,
        hints=(
            "The write in the finding is above the read. In which call of the helper is each?",
            "Thread 0 may be well into the second sum while thread 63 is still leaving the first.",
        ),
        solution=(total_for_all, mend_the_second_sum),
        explanation="""
            A barrier after each write protects the reads that follow. The next *write* needs
            protecting from those reads too. A barrier between the two calls would do, but in the
            helper it also saves the next caller.
            """,
        budgets=(
            tile_costs.shared_bytes(256),
            tile_costs.loads_by_one_thread(40),
            teamwork.PASS_VALUES,
            budgets.no_atomics("Keep the helper's tree, and mend its race."),
        ),
        tolerance=1e-4,
    )


def _mend_the_elimination() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        for k in range(len(a) - 1):
            a[k + 1 :] -= np.outer(a[k + 1 :, k] / a[k, k], a[k])
        return a

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for shape in ((2, 3), (5, 6), (11, 40), (3, 1100)):
            a = floats(rng, *shape) + 50 * np.eye(*shape, dtype=np.float32)
            yield Case(f"a matrix of shape {shape}", {"a": a})

    @cuda.jit
    def eliminate(m: Array, k: int) -> None:
        column, row = cuda.grid(2)
        if k < row < m.shape[0] and k < column < m.shape[1]:
            m[row, column] -= m[row, k] / m[k, k] * m[k, column]

    def mend_the_elimination(a: np.ndarray) -> Any:
        m, (rows, columns) = cuda.to_device(a), a.shape
        for k in range(rows - 1):
            eliminate[((columns + 31) // 32, (rows + 7) // 8), (32, 8)](m, k)
        return np.triu(m.copy_to_host())

    mended = source_of(eliminate, mend_the_elimination)
    return Exercise(
        name="mend_the_elimination",
        chapter=7,
        title="A loop that was right in sequence",
        task="""
            This is Gaussian elimination. Step `k` subtracts a multiple of row `k` from each row
            below it, so that column `k` becomes zero there. It is safe to divide by `m[k, k]`. Mend
            the race, for rows that may be longer than any block. You may change both functions.
            """,
        specification=specification,
        outputs=("the matrix",),
        cases=cases,
        starter=mended.replace("k < column", "k <= column").replace(
            "np.triu(m.copy_to_host())", "m.copy_to_host()"
        ),
        lines=2,
        hints=(
            "Which element do all the threads of a row read, and which of them writes it?",
            "A barrier will satisfy the small inputs. Are the threads of a long row in one block?",
            "You know what that element will become, and no later step reads it.",
        ),
        solution=(eliminate, mend_the_elimination),
        explanation="""
            NumPy works out the whole right-hand side before it assigns, and a launch does not. The
            thread of column `k` zeroed the multiplier while other blocks still needed it. Here no
            thread writes what another reads, and the zeros are filled in at the end. Writing to a
            second matrix, or saving the multipliers in a launch of their own, also works.
            """,
        budgets=(
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            replace(budgets.stores_per_thread(40), advice="Share each row out among threads."),
        ),
        tolerance=1e-4,
    )


def _mend_the_join() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return (a**2).sum(axis=0)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for shape in ((1, 5), (2, 5), (3, 70), (4, 300)):
            yield Case(f"a matrix of shape {shape}", {"a": floats(rng, *shape)})

    @cuda.jit
    def add_rows(rows: Array, out: Array) -> None:
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = np.sum(rows[:, i])

    def mend_the_join(a: np.ndarray) -> Any:
        main, workers = cuda.stream(), [cuda.stream() for _ in a]
        ready, done = cuda.event(timing=False), cuda.event(timing=False)
        rows, out = cuda.to_device(a, stream=main), cuda.device_array_like(a[0])
        ready.record(main)
        for k, worker in enumerate(workers):
            ready.wait(worker)
            slow_square[4, 64, worker](rows[k])
            done.record(worker)
            done.wait(main)
        add_rows[4, 64, main](rows, out)
        result = out.copy_to_host(stream=main)
        main.synchronize()
        return result

    mended = source_of(slow_square, add_rows, mend_the_join)
    return Exercise(
        name="mend_the_join",
        chapter=7,
        title="Events everywhere, and still a race",
        task="""
            Each row is squared in a stream of its own, and then `main` adds the rows up. Mend the
            race, and leave the two kernels as they are. The rows must still be squared at the same
            time, with nothing in the default stream, and the host must queue every launch before it
            waits.
            """,
        specification=specification,
        outputs=("the sums",),
        cases=cases,
        starter=mended.replace("    done.wait(main)", "done.wait(main)"),
        lines=1,
        hints=(
            "It is right for one row. With two, which worker does `main` wait for?",
            "Recording an event again replaces what it stood for. A wait takes it as it is then.",
        ),
        solution=(slow_square, add_rows, mend_the_join),
        explanation="""
            An event stands only for its latest record, so `main` waited for the last worker alone.
            That one starts last and so tends to end last, which can hide the bug on a GPU.
            Wait after each record, or give each worker an event of its own.
            """,
        budgets=(
            contribution.only_given(slow_square, add_rows),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "launch more than there are rows",
                1,
                lambda report, case: len(report.launches) - len(case.arguments["a"]),
                "Keep a launch for each row, and the one that adds them up.",
                at_least=True,
                rule="It must have a launch for each row, and one more.",
                found="It has fewer.",
            ),
            timeline_budgets.queued_ahead(),
            timeline_budgets.no_default_stream(),
            timeline_budgets.length(
                1.9, "The rows take turns. Only `main` should wait for a worker."
            ),
        ),
    )


EXERCISES = [_mend_the_second_sum(), _mend_the_elimination(), _mend_the_join()]
