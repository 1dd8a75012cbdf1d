from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets
from cudalearn.exercises.model import Blank, Budget, Case, Exercise, blocks_for, floats
from cudalearn.pictures.report import Report


def _label_runs() -> Exercise:
    def specification(starts: np.ndarray) -> np.ndarray:
        return np.repeat(np.arange(starts.size - 1), np.diff(starts))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for runs, longest, threads in ((2, 6, 64), (3, 70, 64), (7, 150, 128), (30, 300, 96)):
            lengths = rng.integers(1, longest, runs)
            lengths[0], lengths[-1] = longest, lengths[-1] * (runs < 7)
            starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
            arguments = {"starts": starts, "out": Blank(int(starts[-1]), np.int32)}
            yield Case(f"{runs} runs", arguments, (blocks_for(32 * runs, threads), threads))

    @cuda.jit
    def label_runs(starts: Array, out: Array) -> None:
        run, lane = divmod(cuda.grid(1), 32)
        if run < starts.size - 1:
            for i in range(starts[run] + lane, starts[run + 1], 32):
                out[i] = run

    def stores(report: Report, case: Case) -> float:
        needed = int(np.ceil(np.diff(case.arguments["starts"]) / 32).sum())
        return report.counters["global_store_requests"] / needed

    return Exercise(
        name="label_runs",
        chapter=3,
        title="A warp for each run",
        task="`out` is cut into runs of very different lengths. Run `r` is "
        "`out[starts[r]:starts[r + 1]]`. Fill each run with its number. The launch has at least 32 "
        "threads for each run, in blocks of whole warps. Keep the lanes busy.",
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def label_runs(starts, out):
                pass
            """,
        lines=4,
        hints=(
            "If one thread fills a whole run, how long does its warp take, and what do the other "
            "lanes do meanwhile?",
            "Give each run a warp. Thread `i` of the grid is lane `i % 32` of warp `i // 32`.",
            "The lanes share their run as threads share a grid-stride loop, with a step of 32.",
        ),
        solution=(label_runs,),
        explanation="The 32 lanes of a warp now loop the same number of times, give or take one. "
        "Runs still differ in length, but different warps do not wait for each other.",
        budgets=(
            Budget(
                "times the stores that a warp for each run needs",
                2,
                stores,
                "A store by a warp can write 32 elements. Let a warp's lanes share one run.",
                rule="It may make at most {limit} times as many store requests as a warp for "
                "each run would.",
                found="It makes {used} times as many.",
            ),
        ),
    )


def _warp_numbers() -> Exercise:
    def specification(depth: int, height: int, width: int) -> Any:
        return np.arange(depth * height * width).reshape(depth, height, width) // 32

    def cases(_: np.random.Generator) -> Iterator[Case]:
        for x, y, z in ((20, 2, 1), (8, 3, 2), (40, 2, 1), (5, 7, 3), (16, 4, 16)):
            arguments = {"depth": z, "height": y, "width": x, "out": Blank((z, y, x), np.int32)}
            yield Case(f"a block {x} wide, {y} high and {z} deep", arguments, (1, (x, y, z)))

    @cuda.jit
    def warp_numbers(depth: int, height: int, width: int, out: Array) -> None:
        x, y, z = cuda.threadIdx.x, cuda.threadIdx.y, cuda.threadIdx.z
        out[z, y, x] = (x + width * (y + height * z)) // 32

    return Exercise(
        name="warp_numbers",
        chapter=3,
        title="Which warp am I in?",
        task="One 3-D block of shape `(width, height, depth)` is launched. Each thread writes the "
        "number of its warp to `out[z, y, x]`.",
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def warp_numbers(depth, height, width, out):
                pass
            """,
        lines=2,
        hints=(
            "Put the threads in one line, with x fastest and z slowest. How many come before you?",
            "Each earlier layer has `width * height` threads, and each earlier row has `width`.",
        ),
        solution=(warp_numbers,),
        explanation="The hardware sees a block as one line of threads, and cuts it every 32. "
        "`threadIdx.x // 32` is the warp only in a 1-D block.",
        budgets=(budgets.stores_per_thread(),),
    )


def _regroup_by_job() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return np.where(np.arange(a.size) % 2 == 0, a / 2**8, a + 8)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for blocks, threads in ((1, 64), (3, 64), (2, 96), (5, 128)):
            size = blocks * threads
            arguments = {"a": floats(rng, size), "out": Blank(size)}
            yield Case(f"{size} elements", arguments, (blocks, threads))

    @cuda.jit(device=True)
    def even_job(x: Any) -> Any:
        for _ in range(8):
            x *= np.float32(0.5)
        return x

    @cuda.jit(device=True)
    def odd_job(x: Any) -> Any:
        for _ in range(8):
            x += np.float32(1)
        return x

    @cuda.jit
    def regroup_by_job(a: Array, out: Array) -> None:
        warp, lane = divmod(cuda.grid(1), 32)
        i = 64 * (warp // 2) + 2 * lane + warp % 2
        out[i] = even_job(a[i]) if warp % 2 == 0 else odd_job(a[i])

    def flops(report: Report, case: Case) -> float:
        return float(report.launch.flops / case.arguments["a"].size)

    whole_jobs = Budget(
        "flops of the jobs",
        8,
        flops,
        "Call the two jobs as they are. A shortcut would not work for jobs that are really long.",
        at_least=True,
        rule="Each element must get all {limit} flops of its job.",
        found="It gets {used}.",
    )
    return Exercise(
        name="regroup_by_job",
        chapter=3,
        title="The same result, with no divergence",
        task="Elements at even places need `even_job`, and those at odd places `odd_job`. Imagine "
        "that both are long. There is exactly one thread for each element, and the size is a "
        "multiple of 64. Do it so that no warp diverges.",
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit(device=True)
            def even_job(x):
                for _ in range(8):
                    x *= np.float32(0.5)
                return x


            @cuda.jit(device=True)
            def odd_job(x):
                for _ in range(8):
                    x += np.float32(1)
                return x


            @cuda.jit
            def regroup_by_job(a, out):
                pass
            """,
        lines=3,
        hints=(
            "The elements cannot change jobs. But must thread `i` take element `i`?",
            "Let two warps share 64 elements: one takes the 32 even places, the other the odd.",
        ),
        solution=(even_job, odd_job, regroup_by_job),
        explanation="Which thread takes which element is your choice. The price here is that each "
        "warp uses only half of every sector that it loads, so this pays when the jobs are long.",
        budgets=(
            budgets.total(
                "divergent branches",
                0,
                "divergent_branches",
                "Give all 32 lanes of a warp elements that need the same job.",
            ),
            Budget("flops for each element", 8, flops, "Do only the job that an element needs."),
            budgets.stores_per_thread(2),
            whole_jobs,
        ),
    )


EXERCISES = [_label_runs(), _warp_numbers(), _regroup_by_job()]
