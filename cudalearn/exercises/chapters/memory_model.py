from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises import budgets, contribution, teamwork
from cudalearn.exercises.model import Blank, Budget, Case, Exercise, blocks_for, floats
from cudalearn.intrinsics import load4
from cudalearn.pictures.report import Report
from cudalearn.sim.gpus import SECTOR_BYTES


def _column_totals() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.sum(axis=0)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns, threads in ((2, 4, 4), (1, 3, 4), (5, 11, 4), (20, 200, 64)):
            yield Case(
                f"{rows} rows and {columns} columns",
                {"a": floats(rng, rows, columns), "out": Blank(columns)},
                (blocks_for(columns, threads), threads),
            )

    @cuda.jit
    def column_totals(a: Array, out: Array) -> None:
        column = cuda.grid(1)
        if column < out.size:
            total = np.float32(0)
            for row in range(a.shape[0]):
                total += a[row, column]
            out[column] = total

    advice = "A running total in `out` goes to global memory at every step. Keep it in a variable."
    return Exercise(
        name="column_totals",
        chapter=4,
        title="Keep the running total in a register",
        task=(
            "Add up each column of `a`. There is a thread for each column, and perhaps some to "
            "spare. Touch each element of `out` only once."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def column_totals(a, out):
                pass  # walk down this thread's column
            """,
        lines=6,
        hints=(
            "In which memory space is `out[column]`? In which is a plain variable?",
            "Start a variable at `np.float32(0)`, add to it in the loop, and store it afterwards.",
        ),
        solution=(column_totals,),
        explanation=(
            "The compiler cannot make this change for you. For all it knows `out` overlaps `a`, so "
            "it must carry out every store to `out` before the next load from `a`."
        ),
        budgets=(replace(budgets.stores_per_thread(), advice=advice),),
        tolerance=1e-4,
    )


def _commonest_digit() -> Exercise:
    def specification(digits: np.ndarray) -> Any:
        return np.array([np.bincount(column).argmax() for column in digits.T])

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns, threads in ((5, 4, 4), (1, 3, 4), (12, 11, 4), (30, 150, 64)):
            digits = rng.integers(0, 10, (rows, columns), dtype=np.int32)
            yield Case(
                f"{rows} rows and {columns} columns",
                {"digits": digits, "out": Blank(columns, np.int32)},
                (blocks_for(columns, threads), threads),
            )

    @cuda.jit
    def commonest_digit(digits: Array, out: Array) -> None:
        column = cuda.grid(1)
        if column < out.size:
            counts = cuda.local.array(10, np.int32)
            for digit in range(10):
                counts[digit] = 0
            for row in range(digits.shape[0]):
                counts[digits[row, column]] += 1
            best = 0
            for digit in range(1, 10):
                if counts[digit] > counts[best]:
                    best = digit
            out[column] = best

    def reads(report: Report, case: Case) -> float:
        return float(report.counters["global_load_bytes"] / case.arguments["digits"].nbytes)

    advice = "Go down the column once, and keep all ten counts in a cuda.local.array."
    return Exercise(
        name="commonest_digit",
        chapter=4,
        title="Give each thread an array of its own",
        task=(
            "Each column of `digits` holds numbers from 0 to 9. With a thread for each column, "
            "find its commonest number, or the smallest of them if there is a tie. Do not go "
            "through the column once for each number."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def commonest_digit(digits, out):
                pass  # count, then pick the largest count
            """,
        lines=12,
        hints=(
            "Each thread needs ten counters that no other thread sees. Which space is that?",
            "`cuda.local.array(10, np.int32)` starts with leftovers. What must come first?",
        ),
        solution=(commonest_digit,),
        explanation=(
            "The index into `counts` comes from the data, so the array really is in local memory. "
            "At 40 bytes a thread it mostly stays in the L1 cache, and the column is read once."
        ),
        budgets=(
            Budget(
                "global reads of each digit",
                2,
                reads,
                advice,
                rule="It may read each digit from global memory at most twice.",
                found="It reads each {used} times.",
            ),
            teamwork.SHARED_WORK,
        ),
    )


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


def _turn_anticlockwise() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return np.rot90(a)

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((2, 4), (5, 3), (21, 70), (90, 40)):
            side = max(rows, columns)
            yield Case(
                f"{rows} rows and {columns} columns",
                {"a": floats(rng, rows, columns), "out": Blank((columns, rows))},
                ((blocks_for(side, 32), blocks_for(side, 8)), (32, 8)),
            )

    @cuda.jit
    def turn_anticlockwise(a: Array, out: Array) -> None:
        x, y = cuda.grid(2)
        if y < out.shape[0] and x < out.shape[1]:
            out[y, x] = a[x, a.shape[1] - 1 - y]

    advice = "Scattered stores cost more than scattered loads. Let x run along a row of `out`."
    return Exercise(
        name="turn_anticlockwise",
        chapter=4,
        title="Choose which side to scatter",
        task=(
            "Turn a picture a quarter turn anticlockwise, so that its last column becomes the "
            "first row. The 2-D launch covers both `a` and `out`. Coalesce the side that matters "
            "more."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def turn_anticlockwise(a, out):
                pass  # a is (rows, columns) and out is (columns, rows)
            """,
        lines=3,
        hints=(
            "Which transpose was faster: the one with coalesced loads, or with coalesced stores?",
            "Let the thread write `out[y, x]`. Row 0 of `out` is the last column of `a`. Which "
            "column is row `y`?",
        ),
        solution=(turn_anticlockwise,),
        explanation=(
            "As in the transpose by columns, the loads are scattered, but the block's other warps "
            "want the rest of each sector and the cache can serve them."
        ),
        budgets=(
            replace(budgets.sectors_per_request("store", 5), advice=advice),
            budgets.stores_per_thread(),
        ),
    )


def _transpose_in_patches() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        return a.T

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for rows, columns in ((8, 8), (8, 24), (40, 16), (64, 96)):
            yield Case(
                f"{rows} rows and {columns} columns",
                {"a": floats(rng, rows, columns), "out": Blank((columns, rows))},
                (rows * columns // 32, 32),
            )

    @cuda.jit
    def transpose_in_patches(a: Array, out: Array) -> None:
        patch_y, patch_x = divmod(cuda.blockIdx.x, out.shape[1] // 8)
        y = 4 * patch_y + cuda.threadIdx.x // 8
        x = 8 * patch_x + cuda.threadIdx.x % 8
        out[y, x] = a[x, y]

    advice = "A warp that covers one line of a matrix is scattered in the other. Cover a patch."
    return Exercise(
        name="transpose_in_patches",
        chapter=4,
        title="Shape the warp yourself",
        task=(
            "Transpose `a`, whose sides are multiples of 8. The launch is 1-D, each block is one "
            "warp, and there is exactly one thread for each element. Get the effect of a thin "
            "block by arithmetic."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def transpose_in_patches(a, out):
                pass  # which patch is this block's, and which place in it is this thread's?
            """,
        lines=4,
        hints=(
            "A sector holds 8 floats. What patch of `out` did a warp of an (8, 32) block cover?",
            "A row of `out` is `out.shape[1] // 8` patches wide. Use `divmod` on the block's "
            "index to find the patch, and on the thread's to find the place in it.",
        ),
        solution=(transpose_in_patches,),
        explanation=(
            "A 2-D block is only a way of numbering threads. What memory sees is the patch that "
            "each warp covers, and you can choose that in any launch."
        ),
        budgets=(
            replace(budgets.sectors_per_request("load", 8), advice=advice),
            replace(budgets.sectors_per_request("store", 8), advice=advice),
            budgets.stores_per_thread(),
        ),
    )


def _take_turns() -> Exercise:
    def specification(a: np.ndarray) -> Any:
        squares = (a - a.min()) ** 2
        return ((squares - squares.mean()) ** 2).max()

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        for size in (4, 256, 300, 3000):
            yield Case(f"{size} elements", {"a": floats(rng, size)})

    @cuda.jit
    def square_distance(values: Array, centre: float) -> None:
        i = cuda.grid(1)
        if i < values.size:
            distance = values[i] - centre
            values[i] = distance * distance

    def take_turns(a: np.ndarray) -> Any:
        values = cuda.managed_array(a.size, np.float32)
        values[:] = a
        launch = square_distance[(a.size + 255) // 256, 256]
        launch(values, float(values.min()))
        cuda.synchronize()
        launch(values, float(values.mean()))
        cuda.synchronize()
        return float(values.max())

    return Exercise(
        name="take_turns",
        chapter=4,
        title="Share one array between host and device",
        task=(
            "Run the given kernel twice on the values of `a`: first with their minimum as the "
            "centre, then with the mean of the results. Return the largest final value. The host "
            "works out the minimum, the mean and the maximum, and you may not call for any copy "
            "between host and device."
        ),
        specification=specification,
        outputs=("the largest value",),
        cases=cases,
        starter="""
            @cuda.jit
            def square_distance(values, centre):
                i = cuda.grid(1)
                if i < values.size:
                    distance = values[i] - centre
                    values[i] = distance * distance


            def take_turns(a):
                pass  # pass the centre as float(...)
            """,
        lines=8,
        hints=(
            "Which kind of array can both NumPy and a kernel work on?",
            "A launch returns at once. What must come between it and the host's next look?",
        ),
        solution=(square_distance, take_turns),
        explanation=(
            "The code has no copies, but the pages still cross the bus at every turn. Managed "
            "memory is convenient here, and a reduction on the device would be faster."
        ),
        budgets=(
            contribution.only_given(square_distance),
            contribution.kernels_get("a"),
            replace(
                contribution.KERNELS_FINISH,
                rule="The kernel must do both rounds.",
                found="The host does the last.",
                advice="Launch it again, with the mean as the centre.",
            ),
            budgets.copies(0, "Put the values in a cuda.managed_array, and launch on that."),
        ),
        tolerance=1e-4,
    )


EXERCISES = [
    _column_totals(),
    _commonest_digit(),
    _pack_the_pieces(),
    _leave_it_on_the_host(),
    _delay_signal(),
    _choose_the_layout(),
    _tint_pixels(),
    _sums_of_four(),
    _turn_anticlockwise(),
    _transpose_in_patches(),
    _take_turns(),
]
