from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, contribution, teamwork
from cudalearn.exercises.model import (
    Blank,
    Budget,
    Case,
    Exercise,
    blocks_for,
    floats,
    vector_cases,
)
from cudalearn.pictures.report import Report


def _host_vectors(rng: np.random.Generator, names: str = "ab") -> Iterator[Case]:
    for size in (4, 256, 300, 300_001):
        yield Case(f"{size:,} elements", {name: floats(rng, size) for name in names})


def _matrix_cases(
    rng: np.random.Generator, inputs: Callable[[np.random.Generator, int, int], dict[str, Any]]
) -> Iterator[Case]:
    for rows, columns, block in ((2, 4, (4, 2)), (3, 5, (4, 2)), (9, 3, (4, 4)), (21, 70, (32, 8))):
        launch = ((blocks_for(columns, block[0]), blocks_for(rows, block[1])), block)
        arguments = {**inputs(rng, rows, columns), "out": Blank((rows, columns))}
        yield Case(f"{rows} rows and {columns} columns", arguments, launch)


def _round_trip() -> Exercise:
    def specification(a: np.ndarray, b: np.ndarray) -> Any:
        return a * b

    @cuda.jit
    def multiply(a: Array, b: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] * b[i]

    def round_trip(a: np.ndarray, b: np.ndarray) -> Any:
        device_a, device_b = cuda.to_device(a), cuda.to_device(b)
        device_out = cuda.device_array_like(a)
        multiply[(a.size + 255) // 256, 256](device_a, device_b, device_out)
        return device_out.copy_to_host()

    return Exercise(
        name="round_trip",
        chapter=2,
        title="Write the host's side",
        task=(
            "The kernel is given. Write the host function that runs it on two NumPy vectors of "
            "any length and returns a NumPy vector. Copy nothing that does not need copying."
        ),
        specification=specification,
        outputs=("the products",),
        cases=_host_vectors,
        starter="""
            @cuda.jit
            def multiply(a, b, out):
                i = cuda.grid(1)
                if i < out.size:
                    out[i] = a[i] * b[i]


            def round_trip(a, b):
                pass  # copy in, allocate, launch, copy back
            """,
        lines=4,
        hints=(
            "Which arrays does the kernel read, and which does it only write? Only the first "
            "kind must be copied in.",
            "With 256 threads in a block, how many blocks cover 300 elements? `300 // 256` is "
            "one too few.",
        ),
        solution=(multiply, round_trip),
        explanation=(
            "Two copies go in and one comes out. Passing the NumPy arrays straight to the kernel "
            "also works, but copies all three both ways."
        ),
        budgets=(
            contribution.only_given(multiply),
            contribution.kernels_get("a", "b"),
            contribution.KERNELS_FINISH,
            budgets.copies(
                3,
                "Copy the inputs with cuda.to_device, and make the output with cuda.device_array.",
            ),
        ),
    )


def _mirror_blocks() -> Exercise:
    def specification(a: np.ndarray, block_size: int) -> np.ndarray:
        return a.reshape(-1, block_size)[::-1].ravel()

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for blocks, threads in ((2, 4), (1, 5), (3, 2), (5, 7), (9, 64)):
            size = blocks * threads
            yield Case(
                f"{size} elements",
                {"a": floats(rng, size), "block_size": threads, "out": Blank(size)},
                (blocks, threads),
            )

    @cuda.jit
    def mirror_blocks(a: Array, block_size: int, out: Array) -> None:
        mine = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
        opposite = cuda.gridDim.x - 1 - cuda.blockIdx.x
        out[mine] = a[opposite * cuda.blockDim.x + cuda.threadIdx.x]

    return Exercise(
        name="mirror_blocks",
        chapter=2,
        title="Use all four built-in variables",
        task=(
            "Reverse the order of the blocks, but keep the order inside each: with two blocks of "
            "three, `0 1 2 3 4 5` becomes `3 4 5 0 1 2`. There is exactly one thread for each "
            "element, and `block_size` equals `cuda.blockDim.x`."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def mirror_blocks(a, block_size, out):
                pass  # work out where to read, and where to write
            """,
        lines=3,
        hints=(
            "Block 0 takes from the last block. Which block does block `cuda.blockIdx.x` take "
            "from?",
            "An index is a block's number times the block's size, plus a place in the block. "
            "Which of the three differs between reading and writing?",
        ),
        solution=(mirror_blocks,),
        explanation="The formula for a global index works for any block, not only a thread's own.",
        budgets=(budgets.stores_per_thread(),),
    )


def _differences() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a[1:] - a[:-1]

    @cuda.jit
    def differences(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i + 1] - a[i]

    return Exercise(
        name="differences",
        chapter=2,
        title="Guard every index",
        task=(
            "Store the difference between each element of `a` and the one before it, as "
            "`np.diff` does. `out` is one shorter than `a`, and there are at least as many "
            "threads as `a` has elements."
        ),
        specification=specification,
        cases=partial(vector_cases, shorter_by=1),
        starter="""
            @cuda.jit
            def differences(a, out):
                i = cuda.grid(1)
            """,
        lines=2,
        hints=(
            "Let thread `i` make `out[i]`. Which two elements of `a` does that need?",
            "What is the largest `i` for which every index that you use is inside its array?",
        ),
        solution=(differences,),
        explanation=(
            "Giving each thread one element of the *output* makes the guard easy: if `i < "
            "out.size`, then `i + 1` is inside `a`."
        ),
        budgets=(budgets.stores_per_thread(),),
    )


def _smooth_band() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        def smoothstep(x: np.ndarray, low: float, high: float) -> Any:
            t = np.clip((x - low) / (high - low), 0, 1)
            return t * t * (3 - 2 * t)

        return smoothstep(a, -3, -1) - smoothstep(a, 0, 3)

    @cuda.jit(device=True)
    def smoothstep(x: Any, low: Any, high: Any) -> Any:
        t = min(max((x - low) / (high - low), 0), 1)
        return t * t * (3 - 2 * t)

    @cuda.jit
    def smooth_band(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = smoothstep(a[i], -3, -1) - smoothstep(a[i], 0, 3)

    calls_a_helper = Budget(
        "device functions",
        1,
        lambda report, _: len(report.launch.sources) - 1,
        "Keep `smoothstep` as a function of its own.",
        at_least=True,
        rule="The kernel must call a device function.",
        found="It calls none.",
    )
    return Exercise(
        name="smooth_band",
        chapter=2,
        title="Turn NumPy code into a device function",
        task=(
            "The helper in this cell is NumPy code, and the kernel cannot call it. Make it a "
            "device function that works on one number."
        ),
        specification=specification,
        cases=vector_cases,
        starter="""
            def smoothstep(x, low, high):
                t = np.clip((x - low) / (high - low), 0, 1)
                return t * t * (3 - 2 * t)


            @cuda.jit
            def smooth_band(a, out):
                i = cuda.grid(1)
                if i < out.size:
                    out[i] = smoothstep(a[i], -3, -1) - smoothstep(a[i], 0, 3)
            """,
        lines=2,
        hints=(
            "What tells Numba to compile a function for the device?",
            "`np.clip` is for arrays. Which two of Python's built-in functions keep a number "
            "between 0 and 1?",
        ),
        solution=(smoothstep, smooth_band),
        explanation=(
            "A device function takes and returns single numbers, and the compiler usually pastes "
            "it into its caller, so the call costs nothing. Its plain numbers make this one "
            "compute in float64, which is the subject of a later exercise."
        ),
        budgets=(budgets.stores_per_thread(), calls_a_helper),
    )


def _saxpy() -> Exercise:
    def specification(alpha: float, x: np.ndarray, y: np.ndarray) -> Any:
        return alpha * x + y

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size, blocks, threads in ((4, 1, 4), (8, 1, 4), (3, 2, 4), (29, 2, 4), (1000, 3, 64)):
            arguments = {"alpha": floats(rng, 1)[0], "x": floats(rng, size), "y": floats(rng, size)}
            yield Case(f"{size} elements", arguments, (blocks, threads))

    @cuda.jit
    def saxpy(alpha: Any, x: Array, y: Array) -> None:
        for i in range(cuda.grid(1), y.size, cuda.gridsize(1)):
            y[i] = alpha * x[i] + y[i]

    return Exercise(
        name="saxpy",
        chapter=2,
        title="Update in place, with any grid",
        task=(
            "Replace `y` by `alpha * x + y`. The grid may have fewer threads than there are "
            "elements, or more. As `y` is both read and written, an element that is visited "
            "twice comes out wrong. "
            "Neighbouring threads must touch neighbouring elements: the sectors check that."
        ),
        specification=specification,
        outputs=("y",),
        cases=cases,
        starter="""
            @cuda.jit
            def saxpy(alpha, x, y):
                i = cuda.grid(1)
                y[i] = alpha * x[i] + y[i]
            """,
        lines=2,
        hints=(
            "With 4 threads and 8 elements, which elements should thread 1 update?",
            "Step by the number of threads in the whole grid, not in one block.",
        ),
        solution=(saxpy,),
        explanation=(
            "The loop's own test is the guard: a thread that starts past the end goes round zero "
            "times."
        ),
        budgets=(budgets.even_shares("y"), budgets.sectors_per_request("load", 4)),
    )


def _stay_in_float32() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return sum(a**k / (k + 1) for k in range(4)) * 0.5

    @cuda.jit
    def stay_in_float32(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            total, power = np.float32(0), np.float32(1)
            for k in range(4):
                total += power / np.float32(k + 1)
                power *= a[i]
            out[i] = total * np.float32(0.5)

    advice = "Run explain on the kernel to see which lines have float64 flops."
    return Exercise(
        name="stay_in_float32",
        chapter=2,
        title="Find every accidental float64",
        task=(
            "This kernel gives the right answer, but in float64. Make all of its arithmetic "
            "float32."
        ),
        specification=specification,
        cases=vector_cases,
        starter="""
            @cuda.jit
            def stay_in_float32(a, out):
                i = cuda.grid(1)
                if i < out.size:
                    total, power = 0.0, 1.0
                    for k in range(4):
                        total += power / (k + 1)
                        power *= a[i]
                    out[i] = total * 0.5
            """,
        lines=3,
        hints=(
            "What type has a variable that starts as `0.0`?",
            "Literals are not the only culprits. What is the type of `k`, and of a float32 "
            "divided by it?",
        ),
        solution=(stay_in_float32,),
        explanation=(
            "Three things widened it: the starting values, the int64 loop counter and the final "
            "constant. One that is missed is enough to bring float64 back."
        ),
        budgets=(
            budgets.total("float64 flops", 0, "flops_float64", advice),
            budgets.stores_per_thread(),
        ),
        tolerance=1e-4,
    )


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
        cases=_host_vectors,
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


def _scale_and_shift() -> Exercise:
    def specification(a: np.ndarray, scale: np.ndarray, shift: np.ndarray) -> Any:
        return a * scale[:, None] + shift[None, :]

    def inputs(rng: np.random.Generator, rows: int, columns: int) -> dict[str, Any]:
        return {
            "a": floats(rng, rows, columns),
            "scale": floats(rng, rows),
            "shift": floats(rng, columns),
        }

    @cuda.jit
    def scale_and_shift(a: Array, scale: Array, shift: Array, out: Array) -> None:
        column, row = cuda.grid(2)
        if row < out.shape[0] and column < out.shape[1]:
            out[row, column] = a[row, column] * scale[row] + shift[column]

    return Exercise(
        name="scale_and_shift",
        chapter=2,
        title="Broadcast by hand on a 2-D grid",
        task=(
            "Multiply each row of `a` by its own entry of `scale`, then add to each column its "
            "own entry of `shift`. The launch is 2-D, with x across the columns and y down the "
            "rows, and may overhang on both sides."
        ),
        specification=specification,
        cases=partial(_matrix_cases, inputs=inputs),
        starter="""
            @cuda.jit
            def scale_and_shift(a, scale, shift, out):
                x, y = cuda.grid(2)
            """,
        lines=2,
        hints=(
            "Which of `x` and `y` is the row? Which comes first between the brackets?",
            "Guard both axes. Then index each vector by the one coordinate that it depends on.",
        ),
        solution=(scale_and_shift,),
        explanation=(
            "Broadcasting is only an index left out. Naming the coordinates `column` and `row` "
            "at once avoids the commonest slip in 2-D kernels."
        ),
        budgets=(budgets.stores_per_thread(),),
    )


def _times_table() -> Exercise:
    def specification(down: np.ndarray, across: np.ndarray) -> np.ndarray:
        return np.outer(down, across)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns, threads in ((2, 2, 4), (2, 3, 4), (5, 2, 4), (7, 9, 32), (40, 50, 128)):
            arguments = {
                "down": floats(rng, rows),
                "across": floats(rng, columns),
                "out": Blank((rows, columns)),
            }
            yield Case(
                f"{rows} rows and {columns} columns",
                arguments,
                (blocks_for(rows * columns, threads), threads),
            )

    @cuda.jit
    def times_table(down: Array, across: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            row, column = divmod(i, out.shape[1])
            out[row, column] = down[row] * across[column]

    return Exercise(
        name="times_table",
        chapter=2,
        title="A matrix from a 1-D launch",
        task=(
            "Fill the matrix `out` with `down[row] * across[column]`. The launch is 1-D, with at "
            "least one thread for each element. Neighbouring threads must write neighbouring "
            "elements."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def times_table(down, across, out):
                i = cuda.grid(1)
            """,
        lines=3,
        hints=(
            "Element `(row, column)` is number `row * columns + column` in memory. How do you "
            "undo that?",
            "`//` and `%` by the same number give the two coordinates. Is that number the rows "
            "or the columns?",
        ),
        solution=(times_table,),
        explanation=(
            "Dividing by the length of a row numbers the elements as memory does. Dividing by "
            "the number of rows also covers the matrix, but sends neighbouring threads down a "
            "column."
        ),
        budgets=(budgets.stores_per_thread(), budgets.sectors_per_request("store", 4)),
    )


def _any_shape() -> Exercise:
    def specification(a: np.ndarray) -> np.ndarray:
        return -a

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((3, 5), (40, 300), (2, 3000), (3000, 2), (70_001, 2)):
            yield Case(f"{rows:,} rows and {columns:,} columns", {"a": floats(rng, rows, columns)})

    @cuda.jit
    def negate(a: Array, out: Array) -> None:
        column, row = cuda.grid(2)
        if row < out.shape[0] and column < out.shape[1]:
            out[row, column] = -a[row, column]

    def any_shape(a: np.ndarray) -> Any:
        rows, columns = a.shape
        width = min(columns, 256)
        height = 256 // width
        grid = ((columns + width - 1) // width, (rows + height - 1) // height)
        out = cuda.device_array_like(a)
        negate[grid, (width, height)](cuda.to_device(a), out)
        return out.copy_to_host()

    def threads_each(report: Report, case: Case) -> float:
        return float(
            sum(launch.threads for launch in report.launches) / max(case.arguments["a"].size, 1024)
        )

    def narrowest_block(report: Report, _: Case) -> float:
        return min(launch.block_threads for launch in report.launches)

    return Exercise(
        name="any_shape",
        chapter=2,
        title="A launch that fits the device's limits",
        task=(
            "This launch works until a matrix is very tall. Choose the block and the grid from "
            "the shape of `a`, so that wide and tall matrices both fit the device's limits "
            "without wasting most of the threads. Matrices of fewer than 1,024 elements count as "
            "1,024."
        ),
        specification=specification,
        outputs=("the negated matrix",),
        cases=cases,
        starter="""
            @cuda.jit
            def negate(a, out):
                column, row = cuda.grid(2)
                if row < out.shape[0] and column < out.shape[1]:
                    out[row, column] = -a[row, column]


            def any_shape(a):
                rows, columns = a.shape
                block = (32, 1)
                grid = ((columns + 31) // 32, rows)
                out = cuda.device_array_like(a)
                negate[grid, block](cuda.to_device(a), out)
                return out.copy_to_host()
            """,
        lines=3,
        hints=(
            "How long may a grid be in y? How many rows must each block then cover?",
            "A block that is 32 wide wastes 30 threads in each row of a matrix with 2 columns. "
            "Let the width follow the matrix, and give the rest of about 256 threads to the "
            "height.",
        ),
        solution=(negate, any_shape),
        explanation=(
            "The block takes the shape of the matrix: one long row for a wide one, and many "
            "short rows for a narrow one. "
            "A matrix that is both wide and very tall would still pass the limit in y: a "
            "grid-stride loop over the rows lifts it altogether."
        ),
        budgets=(
            contribution.kernels_get("a"),
            contribution.KERNELS_FINISH,
            Budget(
                "threads for each element",
                2,
                threads_each,
                "Make the block no wider and no taller than the matrix needs.",
            ),
            Budget(
                "threads in a block",
                32,
                narrowest_block,
                "A block of fewer than 32 threads leaves part of its warp empty.",
                at_least=True,
            ),
        ),
    )


EXERCISES = [
    _round_trip(),
    _mirror_blocks(),
    _differences(),
    _saxpy(),
    _smooth_band(),
    _stay_in_float32(),
    _fuse(),
    _scale_and_shift(),
    _times_table(),
    _any_shape(),
]
