from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, contribution
from cudalearn.exercises.model import Blank, Budget, Case, Exercise, blocks_for, floats
from cudalearn.intrinsics import load4
from cudalearn.pictures.report import Report
from cudalearn.sim.gpus import SECTOR_BYTES


def _delay_signal() -> Exercise:
    def specification(a: np.ndarray, delay: int) -> Any:
        return np.concatenate([np.zeros(delay, np.float32), a])

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, delay, threads in ((4, 2, 32), (70, 0, 32), (100, 45, 64), (1000, 3, 128)):
            yield Case(
                f"{size} elements, delayed by {delay}",
                {"a": floats(rng, size), "delay": delay, "out": Blank(size + delay)},
                (blocks_for(size + delay, threads), threads),
            )

    @cuda.jit
    def delay_signal(a: Array, delay: int, out: Array) -> None:
        i = cuda.grid(1)
        if i < delay:
            out[i] = 0
        elif i < out.size:
            out[i] = a[i - delay]

    advice = "One side has to be misaligned. Let it be the loads: thread i writes out[i]."
    return Exercise(
        name="delay_signal",
        chapter=4,
        title="Keep the stores aligned",
        task=(
            "Fill `out` with `delay` zeros and then the elements of `a`. There are at least as "
            "many threads as `out` has elements. No store may touch a fifth sector."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def delay_signal(a, delay, out):
                pass  # which element is this thread's: one of a, or one of out?
            """,
        lines=5,
        hints=(
            "If thread `i` writes `out[i + delay]`, where in a sector does its warp start?",
            "Let thread `i` write `out[i]`. Where does its value come from, if from anywhere?",
        ),
        solution=(delay_signal,),
        explanation=(
            "The alignment itself gains little time on a recent GPU. But giving each thread an "
            "element of the output, and working back to its input, is a good habit: every element "
            "is written, and no two threads can write to the same one."
        ),
        budgets=(
            replace(budgets.sectors_per_request("store", 4), advice=advice),
            budgets.stores_per_thread(2),
        ),
    )


def _tint_pixels() -> Exercise:
    def specification(pixels: np.ndarray, gains: np.ndarray) -> Any:
        return pixels * gains

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for count, threads in ((4, 32), (1, 32), (70, 32), (1000, 128)):
            arrays = {"pixels": floats(rng, count, 3), "gains": floats(rng, 3)}
            launch = (blocks_for(count, threads), threads)
            yield Case(f"{count} × 3 values", {**arrays, "out": Blank((count, 3))}, launch)

    @cuda.jit
    def tint_pixels(pixels: Array, gains: Array, out: Array) -> None:
        for k in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            pixel, channel = divmod(k, 3)
            out[pixel, channel] = pixels[pixel, channel] * gains[channel]

    advice = "A thread for each pixel has a stride of 3. Share out the numbers, not the pixels."
    return Exercise(
        name="tint_pixels",
        chapter=4,
        title="Coalesce a layout that you cannot change",
        task=(
            "Each row of `pixels` is a red, a green and a blue value. Multiply each by its "
            "channel's gain. There are about as many threads as pixels, so each has three numbers "
            "to do, but they need not be one pixel's."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def tint_pixels(pixels, gains, out):
                pass  # pixels and out have shape (count, 3)
            """,
        lines=3,
        hints=(
            "If every thread stores its own pixel's red, how far apart are the addresses?",
            "In memory the matrix is one run of `out.size` numbers. Cover it with a grid-stride "
            "loop. Which pixel and channel is number `k`?",
        ),
        solution=(tint_pixels,),
        explanation=(
            "Coalescing is about which thread takes which address, so you can change either the "
            "layout or the sharing out. With a stride of 3 the caches would hide most of the "
            "waste. With long rows they could not, and the same three lines would matter far more."
        ),
        budgets=(
            replace(budgets.sectors_per_request("store", 5), advice=advice),
            budgets.stores_per_thread(3),
        ),
    )


def _choose_the_layout() -> Exercise:
    def specification(points: np.ndarray) -> Any:
        return (points**2).sum(axis=1)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for count, axes in ((4, 2), (1, 5), (70, 3), (600, 12)):
            yield Case(f"{count} × {axes} coordinates", {"points": floats(rng, count, axes)})

    @cuda.jit
    def squared_lengths(coordinates: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            total = np.float32(0)
            for axis in range(coordinates.shape[0]):
                value = coordinates[axis, i]
                total += value * value
            out[i] = total

    def choose_the_layout(points: np.ndarray) -> Any:
        coordinates = cuda.to_device(np.ascontiguousarray(points.T))
        out = cuda.device_array(len(points), np.float32)
        squared_lengths[(out.size + 255) // 256, 256](coordinates, out)
        return out.copy_to_host()

    def lanes(report: Report, case: Case) -> float:
        # Blocks of one thread would keep the sectors of a load down in any layout.
        return 32 if len(case.arguments["points"]) < 32 else report.launch.block_threads

    def sectors(report: Report, case: Case) -> float:
        """Coordinates in float64 take twice as many in any layout."""
        width = max((t.size for t in report.launch.touches or () if t.kind == "load"), default=4)
        return budgets.sectors_per_request("load", 0).used(report, case) * 4 / width

    advice = "`points.T` is a view of the same bytes. Move them, with np.ascontiguousarray."
    return Exercise(
        name="choose_the_layout",
        chapter=4,
        title="Turn structures into arrays",
        task=(
            "`points` has a row for each point. The given kernel wants a row for each axis, so "
            "that its loads are coalesced. Rearrange them on the host, run the kernel, and return "
            "a NumPy vector."
        ),
        specification=specification,
        outputs=("the squared lengths",),
        cases=cases,
        starter="""
            @cuda.jit
            def squared_lengths(coordinates, out):
                i = cuda.grid(1)
                if i < out.size:
                    total = np.float32(0)
                    for axis in range(coordinates.shape[0]):
                        value = coordinates[axis, i]
                        total += value * value
                    out[i] = total


            def choose_the_layout(points):
                pass  # points has shape (count, axes)
            """,
        lines=4,
        hints=(
            "`points.T` has the right shape. Print its `.strides`: how far apart are neighbours?",
            "`cuda.to_device` keeps the order in memory. Which NumPy function changes it?",
        ),
        solution=(squared_lengths, choose_the_layout),
        explanation=(
            "The order of the indices says nothing by itself: the strides decide. Rearranging on "
            "the host is slow, so do it once, or better, make the data in that layout."
        ),
        budgets=(
            contribution.only_given(squared_lengths),
            contribution.kernels_get("points"),
            contribution.KERNELS_FINISH,
            Budget(
                "threads in a block",
                32,
                lanes,
                "Loads are coalesced across a warp, and a smaller block does not fill one.",
                at_least=True,
            ),
            Budget("sectors per load of float32", 5, sectors, advice),
        ),
        tolerance=1e-4,
    )


def _sums_of_four() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return np.add.reduceat(a, np.arange(0, a.size, 4))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, threads in ((8, 4), (3, 4), (21, 4), (250, 32), (2003, 128)):
            groups = blocks_for(size, 4)
            arguments = {"a": floats(rng, size), "out": Blank(groups)}
            yield Case(f"{size} elements", arguments, (blocks_for(groups, threads), threads))

    @cuda.jit
    def sums_of_four(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if 4 * i + 3 < a.size:
            p, q, r, s = load4(a, 4 * i)
            out[i] = p + q + r + s
        elif i < out.size:
            total = np.float32(0)
            for k in range(4 * i, a.size):
                total += a[k]
            out[i] = total

    def fetches(report: Report, case: Case) -> float:
        for_the_last_group = 8  # room to read its elements, and its total, one at a time
        asked = report.counters["global_load_sectors"] - for_the_last_group
        return asked / blocks_for(case.arguments["a"].nbytes, SECTOR_BYTES)

    advice = "Read each whole group with one load4, and add it up in a variable."
    return Exercise(
        name="sums_of_four",
        chapter=4,
        title="Load sixteen bytes at once",
        task=(
            "Add up `a` in groups of four neighbours, with a thread for each group. The last "
            "group may be short. Apart from that one, ask for each sector only once."
        ),
        specification=specification,
        cases=cases,
        starter="""
            from cudalearn.intrinsics import load4


            @cuda.jit
            def sums_of_four(a, out):
                pass  # out[i] is a[4 * i] + ... + a[4 * i + 3]
            """,
        lines=9,
        hints=(
            "`load4(a, 4 * i)` gives a tuple of four. For which `i` do all four exist?",
            "One thread may have a short group. Let it loop from `4 * i` to the end of `a`.",
        ),
        solution=(sums_of_four,),
        explanation=(
            "A warp reads 512 bytes in one request and uses them all. Every kernel with wide loads "
            "needs a narrow path for the tail."
        ),
        budgets=(
            Budget(
                "request for each sector of `a`",
                1,
                fetches,
                advice,
                rule="It may ask for each sector of `a` only once.",
                found="It asks {used} times.",
            ),
        ),
    )


EXERCISES = [_delay_signal(), _choose_the_layout(), _tint_pixels(), _sums_of_four()]
