from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, contribution, teamwork
from cudalearn.exercises.model import Blank, Budget, Case, Exercise, blocks_for, floats, integers
from cudalearn.pictures.report import Report
from cudalearn.sim.gpus import H100
from cudalearn.sim.host.tuples import leaves
from cudalearn.sim.occupancy import calculate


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


def _shape_for_the_kernel() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a + a

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((4, 8), (33, 40), (10, 328), (70, 64)):
            yield Case(f"{rows} rows and {columns} columns", {"a": floats(rng, rows, columns)})

    @cuda.jit
    def twice(a: Array, out: Array) -> None:
        row, column = cuda.grid(2)
        if row < out.shape[0] and column < out.shape[1]:
            out[row, column] = a[row, column] + a[row, column]

    def shape_for_the_kernel(a: np.ndarray) -> Any:
        x, y = 1, 256
        grid = (a.shape[0] + x - 1) // x, (a.shape[1] + y - 1) // y
        out = cuda.device_array_like(a)
        twice[grid, (x, y)](cuda.to_device(a), out)
        return out.copy_to_host()

    def efficiency(report: Report, _: Case) -> float:
        # Of the kernel as it was given, so that only the block's shape can earn it.
        launch = report.launch
        given = contribution.in_place_of(launch, twice)[0] if launch.snapshot else report
        return 100 * (given.launch.efficiency("load") or 0)

    def occupancy(report: Report, _: Case) -> float:
        return 100 * calculate(H100, report.launch.block_threads, 32).fraction

    return Exercise(
        name="shape_for_the_kernel",
        chapter=3,
        title="Rescue a kernel with its block shape",
        task="`twice` has the slip of lesson 2.3: its `x` is the row. Leave the kernel as it is, "
        "and make it efficient by the shape of its blocks alone. The number of columns is a "
        "multiple of 8.",
        specification=specification,
        outputs=("the doubled matrix",),
        cases=cases,
        starter="""
            @cuda.jit
            def twice(a, out):
                row, column = cuda.grid(2)
                if row < out.shape[0] and column < out.shape[1]:
                    out[row, column] = a[row, column] + a[row, column]


            def shape_for_the_kernel(a):
                x, y = 32, 8  # choose better
                grid = (a.shape[0] + x - 1) // x, (a.shape[1] + y - 1) // y
                out = cuda.device_array_like(a)
                twice[grid, (x, y)](cuda.to_device(a), out)
                return out.copy_to_host()
            """,
        lines=1,
        hints=(
            "In a block of `(32, 8)`, how many rows and how many columns does one warp touch?",
            "A warp moves on to the next `y` when `x` runs out. A sector holds 8 columns of a row.",
        ),
        solution=(twice, shape_for_the_kernel),
        explanation="With a block one thread wide, the lanes of a warp differ only in `y`, which "
        "is the column here. Blocks 2 or 4 wide also use every byte: a warp then covers at least "
        "8 columns, a whole sector, in each of its rows.",
        budgets=(
            contribution.only_given(twice),
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "percent load efficiency",
                100,
                efficiency,
                "Shape the block so that a warp covers at least 8 neighbouring columns.",
                at_least=True,
                rule="Its load efficiency must be {limit}%.",
                found="It is {used}%.",
            ),
            Budget(
                "percent occupancy on an H100",
                100,
                occupancy,
                "Use 64, 128, 256, 512 or 1,024 threads in a block.",
                at_least=True,
                rule="Its occupancy on an H100 must be {limit}%.",
                found="It is {used}%.",
            ),
        ),
    )


def _maxima_of_any_block() -> Exercise:
    def specification(a: np.ndarray, threads: int) -> np.ndarray:
        return np.maximum.reduceat(a, range(0, a.size, threads))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, threads in ((8, 8), (9, 3), (45, 5), (142, 7), (401, 100), (1000, 192)):
            a, blocks = floats(rng, size) - 9, blocks_for(size, threads)
            a[np.arange(blocks - 1) * threads + (-1 - np.arange(blocks - 1)) % threads] += 4
            arguments = {"a": a, "threads": threads, "work": Blank(size), "out": Blank(blocks)}
            yield Case(f"{size} elements", arguments, (blocks, threads))

    @cuda.jit
    def maxima_of_any_block(a: Array, threads: int, work: Array, out: Array) -> None:
        start, t = cuda.blockIdx.x * threads, cuda.threadIdx.x
        piece = work[start : start + threads]
        size = piece.size
        if t < size:
            piece[t] = a[start + t]
        while size > 1:
            cuda.syncthreads()  # the last round's values are written
            kept = (size + 1) // 2
            if t + kept < size:
                piece[t] = max(piece[t], piece[t + kept])
            size = kept
        if t == 0:
            out[cuda.blockIdx.x] = piece[0]

    def sectors(report: Report, case: Case) -> float:
        # A tiny block wastes most of every sector, however good the tree.
        blocks = report.launch.grid[0]
        counted_as = blocks * max(case.arguments["threads"], 100)
        return float(report.counters["global_load_sectors"] / counted_as)

    return Exercise(
        name="maxima_of_any_block",
        chapter=3,
        title="A tree for any block size",
        task="Each block writes the largest of its `threads` elements of `a` to its place in "
        "`out`. `threads` need not be a power of two, and the last block's piece may be short. "
        "Leave `a` alone: `work` is as long as `a`, and yours to write in.",
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def maxima_of_any_block(a, threads, work, out):
                pass
            """,
        lines=13,
        hints=(
            "Copy the piece into `work` first. Which elements does halving the stride lose if the "
            "block has 7 threads?",
            "Keep count of the elements that are left. Folding `size` of them leaves "
            "`(size + 1) // 2`, and the middle one of an odd number has no partner.",
        ),
        solution=(maxima_of_any_block,),
        explanation="Rounding up keeps the odd element for the next round. `size` is the same in "
        "every thread of a block, so they all go round the loop, and reach its barrier, equally "
        "often. Nothing is padded with zeros, which would be wrong for negative numbers.",
        budgets=(
            Budget(
                "sectors loaded for each element",
                0.9,
                sectors,
                "Use the interleaved tree, so that neighbours read neighbouring elements.",
                rule="It may load at most {limit} sectors for each element.",
                found="It loads {used}.",
            ),
            budgets.loads_by_one_thread(
                30, "Share the comparisons out: halve the values in each round."
            ),
            budgets.no_atomics(),
            teamwork.PASS_VALUES,
        ),
    )


def _dot_in_pieces() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.add.reduceat(a * b, range(0, a.size, 1024))

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size in (5, 1024, 1100, 3000):
            blocks = blocks_for(size, 1024)
            arguments = {
                "a": integers(rng, size),
                "b": integers(rng, size),
                "work": Blank((blocks, 1024), np.int32),
                "out": Blank(blocks, np.int32),
            }
            yield Case(f"{size} elements", arguments, (blocks, 128))

    @cuda.jit
    def dot_in_pieces(a: Array, b: Array, work: Array, out: Array) -> None:
        block, t = cuda.blockIdx.x, cuda.threadIdx.x
        total = 0
        for i in range(1024 * block + t, min(1024 * (block + 1), a.size), 128):
            total += a[i] * b[i]
        work[block, t] = total
        for stride in (64, 32, 16, 8, 4, 2, 1):
            cuda.syncthreads()  # the last round's sums are written
            if t < stride:
                work[block, t] += work[block, t + stride]
        if t == 0:
            out[block] = work[block, 0]

    return Exercise(
        name="dot_in_pieces",
        chapter=3,
        title="More work before the tree",
        task="Each block of 128 threads takes 1,024 elements of two int32 vectors, and writes "
        "their dot product to its place in `out`. The last piece may be short. Each block has a "
        "row of `work`, 1,024 long, to write in. Use as little of it as you can.",
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def dot_in_pieces(a, b, work, out):
                pass
            """,
        lines=11,
        hints=(
            "A variable lives in a register, which costs no load and no store. How much can a "
            "thread add up before it needs another thread?",
            "Thread `t` takes elements `t`, `t + 128`, ... of the piece, and stores one total. A "
            "thread with no elements stores 0.",
        ),
        solution=(dot_in_pieces,),
        explanation="Seven eighths of the additions happen in registers, with no store and no "
        "barrier. The products are never written to memory at all.",
        budgets=(
            budgets.per_warp(
                "stores for each warp",
                9,
                "global_store_requests",
                "Add up each thread's products in a variable, and store only the total.",
            ),
            budgets.sectors_per_request("load", 4),
            budgets.loads_by_one_thread(40, "Share the elements out, and finish with a tree."),
            budgets.no_atomics(),
            teamwork.PASS_VALUES,
        ),
    )


def _row_totals_by_warp() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.sum(axis=1)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns, threads in ((1, 32, 32), (2, 5, 64), (3, 72, 64), (10, 200, 128)):
            arguments = {
                "a": integers(rng, rows, columns),
                "work": Blank((rows, 32), np.int32),
                "out": Blank(rows, np.int32),
            }
            launch = (blocks_for(32 * rows, threads), threads)
            yield Case(f"a matrix of {rows} × {columns}", arguments, launch)

    @cuda.jit
    def row_totals_by_warp(a: Array, work: Array, out: Array) -> None:
        row, lane = divmod(cuda.grid(1), 32)
        if row < out.size:
            total = 0
            for column in range(lane, a.shape[1], 32):
                total += a[row, column]
            work[row, lane] = total
            for stride in (16, 8, 4, 2, 1):
                cuda.syncwarp()  # the last round's sums are written
                if lane < stride:
                    work[row, lane] += work[row, lane + stride]
            if lane == 0:
                out[row] = work[row, 0]

    return Exercise(
        name="row_totals_by_warp",
        chapter=3,
        title="A tree in every warp",
        task="Sum each row of an int32 matrix. The launch has a warp for each row, and perhaps "
        "some to spare. Each row has 32 places in `work`. No warp may wait for another.",
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def row_totals_by_warp(a, work, out):
                pass
            """,
        lines=12,
        hints=(
            "First get the row down to 32 numbers, one for each lane, as in `label_runs`.",
            "Five rounds make 32 numbers one. What must come between two rounds, and which lanes "
            "must reach it?",
        ),
        solution=(row_totals_by_warp,),
        explanation="`syncwarp` may stand inside `if row < out.size`, because a whole warp takes "
        "that branch or none of it does. Keep it out of `if lane < stride`: it waits for every "
        "lane that has not ended, and orders only those that reach it.",
        budgets=(
            budgets.total(
                "block-wide barriers", 0, "barriers", "Within one warp, cuda.syncwarp() will do."
            ),
            budgets.loads_by_one_thread(
                30, "Share a row among the 32 lanes, and finish with a tree."
            ),
            budgets.no_atomics(),
            teamwork.PASS_VALUES,
        ),
    )


def _frozen_polynomial() -> Exercise:
    def specification(a: np.ndarray, coefficients: np.ndarray) -> Any:
        return np.polyval(coefficients, a)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, count in ((4, 2), (300, 3), (1000, 6)):
            arguments = {"a": floats(rng, size) / 4, "coefficients": floats(rng, count)}
            yield Case(f"{size} elements and {count} coefficients", arguments)

    def frozen_polynomial(a: np.ndarray, coefficients: np.ndarray) -> Any:
        frozen = tuple(coefficients)

        @cuda.jit
        def polynomial(a: Array, out: Array) -> None:
            i = cuda.grid(1)
            if i < out.size:
                x, y = a[i], np.float32(0)
                for coefficient in frozen:
                    y = y * x + coefficient
                out[i] = y

        out = cuda.device_array_like(a)
        polynomial[(a.size + 255) // 256, 256](cuda.to_device(a), out)
        return out.copy_to_host()

    def loads(report: Report, case: Case) -> float:
        return float(report.counters["global_load_bytes"] / case.arguments["a"].nbytes)

    def as_arguments(report: Report, case: Case) -> float:
        given = leaves(tuple(each.arguments for each in contribution.snapshots_of(report)))
        numbers = {np.float32(value) for value in given if isinstance(value, float | np.floating)}
        return len(numbers.intersection(case.arguments["coefficients"]))

    built_in = Budget(
        "coefficients as arguments",
        0,
        as_arguments,
        "Define the kernel inside your function, where it can see them.",
        rule="The kernel may not take the coefficients as arguments.",
        found="It takes {used}.",
    )
    return Exercise(
        name="frozen_polynomial",
        chapter=3,
        title="Build the numbers into the kernel",
        task="Write a host function that works out a polynomial at every element of `a`, and "
        "returns a NumPy vector. The coefficient of the highest power comes first. Make a kernel "
        "for these very coefficients, so that it loads nothing but `a`.",
        specification=specification,
        outputs=("the values",),
        cases=cases,
        starter="""
            def frozen_polynomial(a, coefficients):
                pass  # define a kernel here, and launch it
            """,
        lines=12,
        hints=(
            "A kernel defined inside a function can use that function's variables, as constants. "
            "It can loop over a tuple of numbers.",
            "Start with `y = np.float32(0)`, and do `y = y * x + coefficient` for each one.",
        ),
        solution=(frozen_polynomial,),
        explanation="The coefficients become part of the machine code. The price is a compilation "
        "for each call, which takes far longer than the kernel, so a real program makes the kernel "
        "once and keeps it.",
        budgets=(
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "load for each element",
                1,
                loads,
                "Read `a[i]` once, into a variable, and take the coefficients from a tuple in the "
                "closure.",
            ),
            teamwork.BUSY_LANES,
            built_in,
        ),
    )


def _relaunch_to_one() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.min()

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size in (5, 16, 17, 300, 4100):
            a = floats(rng, size)
            a[-1 if size % 2 or size > 1000 else rng.integers(size)] -= 8
            yield Case(f"{size} elements", {"a": a})

    @cuda.jit
    def least_of_16(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            least = a[i]
            for k in range(i + out.size, min(a.size, 16 * out.size), out.size):
                least = min(least, a[k])
            out[i] = least

    def relaunch_to_one(a: np.ndarray) -> Any:
        values = cuda.to_device(a)
        while values.size > 1:
            fewer = cuda.device_array((values.size + 15) // 16, a.dtype)
            least_of_16[(fewer.size + 255) // 256, 256](values, fewer)
            values = fewer
        return values.copy_to_host()[0]

    def left_over(report: Report, _: Case) -> float:
        written = [t.offsets for t in report.launch.touches or () if t.kind != "load"]
        return np.unique(np.concatenate(written)).size if written else 0

    return Exercise(
        name="relaunch_to_one",
        chapter=3,
        title="Finish on the device",
        task="Each thread of `least_of_16` finds the least of up to 16 elements, so `out` must be "
        "at least a sixteenth as long as `a`. Use it to return the least element of a NumPy "
        "vector, as a number. Only that number may come back from the device.",
        specification=specification,
        outputs=("the least element",),
        cases=cases,
        starter="""
            @cuda.jit
            def least_of_16(a, out):
                i = cuda.grid(1)
                if i < out.size:
                    least = a[i]
                    for k in range(i + out.size, min(a.size, 16 * out.size), out.size):
                        least = min(least, a[k])
                    out[i] = least


            def relaunch_to_one(a):
                pass
            """,
        lines=6,
        hints=(
            "One launch's output can be the next one's input, without leaving the device.",
            "Loop while more than one value is left. How many do 17 values become?",
        ),
        solution=(least_of_16, relaunch_to_one),
        explanation="The end of a launch is a barrier for the whole grid, and the host need not "
        "wait for it: it queues all the launches and waits once, in the copy. Sixteen to one, a "
        "million values take five launches.",
        budgets=(
            contribution.only_given(least_of_16),
            contribution.kernels_get("a"),
            budgets.copies(
                2,
                "Copy `a` in and one number out. Make the arrays between with cuda.device_array.",
            ),
            Budget(
                "value left by the last launch",
                1,
                left_over,
                "Launch again on the output, until one value is left.",
                rule="The last launch must leave just one value.",
                found="It leaves {used}.",
            ),
        ),
    )


def _jump_to_roots() -> Exercise:
    def specification(parents: np.ndarray) -> np.ndarray:
        while (parents != parents[parents]).any():
            parents = parents[parents]
        return parents

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, threads, trees in ((4, 4, 1), (11, 4, 2), (70, 32, 3), (250, 64, 1)):
            parents = np.empty(size, np.int32)
            for chain in np.array_split(rng.permutation(size), trees):
                parents[chain] = [chain[0], *chain[:-1]]
            yield Case(f"{size} nodes", {"parents": parents}, (blocks_for(size, threads), threads))

    @cuda.jit
    def jump_to_roots(parents: Array) -> None:
        grid, i = cuda.cg.this_grid(), cuda.grid(1)
        reach = 1
        while reach < parents.size:
            if i < parents.size:
                further = parents[parents[i]]
            grid.sync()  # every thread has read
            if i < parents.size:
                parents[i] = further
            grid.sync()  # every thread has written
            reach *= 2

    return Exercise(
        name="jump_to_roots",
        chapter=3,
        title="Grid barriers",
        task="`parents[i]` is the node above node `i` in a tree, and a root is its own parent. "
        "Replace each entry by the root of its tree, in place. There is at least one thread for "
        "each node, in several blocks. A tree may be one long chain, of up to 250 nodes.",
        specification=specification,
        outputs=("parents",),
        cases=cases,
        starter="""
            @cuda.jit
            def jump_to_roots(parents):
                pass
            """,
        lines=10,
        hints=(
            "If every node takes its parent's parent at the same moment, how far up does it point "
            "after one round? After two? After three?",
            "A round is like one of `ring_rounds`, but a parent can be in any block. All threads "
            "must do the same number of rounds, so count until the reach covers `parents.size`.",
        ),
        solution=(jump_to_roots,),
        explanation="This is pointer jumping: the reach doubles in each round, so 8 rounds climb a "
        "chain of 250. `syncthreads` would not do, since it orders nothing between blocks.",
        budgets=(
            budgets.loads_by_one_thread(
                40, "Do not climb one step at a time. Double the reach each round."
            ),
            teamwork.PASS_VALUES,
        ),
    )


EXERCISES = [
    _label_runs(),
    _warp_numbers(),
    _regroup_by_job(),
    _fullest_sm(),
    _ring_rounds(),
    _shape_for_the_kernel(),
    _maxima_of_any_block(),
    _dot_in_pieces(),
    _row_totals_by_warp(),
    _frozen_polynomial(),
    _relaunch_to_one(),
    _jump_to_roots(),
]
