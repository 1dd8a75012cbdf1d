"""Lesson 8.6: connected components."""

from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory import costs
from cudalearn.exercises import contribution, teamwork
from cudalearn.exercises.model import Blank, Budget, Case, Exercise
from cudalearn.pictures.report import Report
from cudalearn.sim.gpus import WARP_SIZE


def _snake(rows: int, columns: int) -> np.ndarray:
    """Walls that leave one long corridor."""
    walls = np.zeros((rows, columns), np.bool_)
    walls[1::4, :-1] = walls[3::4, 1:] = True
    return walls


def _steps_through_the_maze() -> Exercise:
    def specification(walls: np.ndarray) -> np.ndarray:
        out, queue = np.full(walls.shape, -1), [(0, 0)]
        out[0, 0], unseen = 0, set(zip(*np.nonzero(~walls), strict=True)) - {(0, 0)}
        for y, x in queue:
            for near in {(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)} & unseen:
                out[near] = out[y, x] + 1
                queue.append(near)
                unseen.remove(near)
        return out

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        rubble, cut_off = rng.random((2, 10, 16)) < 0.15
        rubble[0] = cut_off[:2, :2] = False
        cut_off[:, 4] = True
        for label, walls in (
            ("an empty room", np.zeros((3, 4), np.bool_)),
            ("one long corridor", _snake(9, 10)),
            ("a corridor that goes down and up", _snake(5, 4).T.copy()),
            ("scattered walls", rubble),
            ("a part that is cut off", cut_off),
        ):
            arguments = {"walls": walls, "out": Blank(walls.shape, np.int32)}
            yield Case(label, arguments, (1, walls.shape[::-1]))

    def rounds_needed(case: Case) -> int:
        """With a little to spare, for starting and for finding that nothing has changed."""
        return int(specification(case.arguments["walls"]).max()) + 3

    def barriers(report: Report, case: Case) -> float:
        warps = -(-report.launch.threads // WARP_SIZE)
        return report.counters["barriers"] / warps / rounds_needed(case)

    def loads(report: Report, case: Case) -> float:
        return costs.loads_by_one_thread(0).used(report, case) / rounds_needed(case)

    @cuda.jit
    def steps_through_the_maze(walls: Array, out: Array) -> None:
        tile = cuda.shared.array((16, 16), np.int32)
        x, y = cuda.grid(2)
        rows, columns = walls.shape
        mine, changed = 0 if x == 0 and y == 0 else -1, True
        while cuda.syncthreads_or(np.int32(changed)):  # until all have read the last round's tile
            tile[y, x] = mine
            cuda.syncthreads()  # until this round's tile is written
            changed = False
            if mine < 0 and not walls[y, x]:
                for r, c in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= r < rows and 0 <= c < columns and tile[r, c] >= 0:
                        mine, changed = tile[r, c] + 1, True
        out[y, x] = mine

    return Exercise(
        name="steps_through_the_maze",
        chapter=8,
        title="Spread until nothing changes",
        task=(
            "Give each square of a maze the fewest steps that lead to it from the top left one, "
            "or -1 if none do. Steps go up, down, left or right, and never onto a square where "
            "`walls[y, x]` is true. The top left one is open. The grid is one block with the "
            "maze's shape, at most 16 × 16, so all the rounds fit in one launch. Stop when a "
            "round changes nothing: `cuda.syncthreads_or(np.int32(flag))` tells every thread "
            "whether the flag was set in any of them."
        ),
        specification=specification,
        cases=cases,
        starter="""
            @cuda.jit
            def steps_through_the_maze(walls, out):
                x, y = cuda.grid(2)
            """,
        lines=12,
        hints=(
            "In each round, an open square that has no number yet looks for a neighbour that has "
            "one. Where can it look?",
            "A round needs a barrier between writing and reading, and one before the next "
            "writing. Either can carry the news that something changed.",
            "A thread that has its number must stay in the loop, since the others wait for it.",
        ),
        solution=(steps_through_the_maze,),
        explanation=(
            "This is a breadth-first search, in which round k numbers the squares k steps away. "
            "The vote gives every thread the same answer, so all leave the loop together, and "
            "the host is never asked."
        ),
        budgets=(
            Budget(
                "barriers for each step of the longest way",
                5,
                barriers,
                "Stop as soon as a round changes nothing.",
            ),
            Budget(
                "loads by any one thread for each such step",
                20,
                loads,
                "Let each thread look only at its own square's neighbours.",
                rule="No thread may make more than {limit} loads for each step of the longest way.",
                found="One makes {used}.",
            ),
            teamwork.PASS_VALUES,
        ),
    )


def _patch_areas() -> Exercise:
    def specification(colours: np.ndarray) -> np.ndarray:
        areas, unseen = np.zeros(colours.shape, np.int32), set(np.ndindex(colours.shape))
        while unseen:
            patch = [unseen.pop()]
            for y, x in patch:
                around = {(y + dy, x + dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1)}
                joined = {near for near in around & unseen if colours[near] == colours[y, x]}
                patch += joined
                unseen -= joined
            areas[tuple(np.transpose(patch))] = len(patch)
        return areas

    def cases(rng: np.random.Generator) -> Iterator[Case]:
        yield Case("a cross", {"colours": (np.eye(3) + np.eye(3)[::-1] > 0).astype(np.int32)})
        yield Case("4 × 7 pixels", {"colours": rng.integers(0, 3, (4, 7), dtype=np.int32)})
        yield Case("a snake", {"colours": _snake(9, 12).astype(np.int32)})
        yield Case("19 × 37 pixels", {"colours": rng.integers(0, 3, (19, 37), dtype=np.int32)})

    def threads_per_pixel(report: Report, case: Case) -> float:
        fewest = min(launch.threads for launch in report.launches)
        return float(fewest / case.arguments["colours"].size)

    def areas_not_stored(report: Report, case: Case) -> float:
        """An area of 5 needs five threads that each store a 5, whatever the array's layout."""
        stores: set[tuple[int, int, float]] = set()
        for launch in report.launches:
            if launch.touches is None:
                return 0  # too many accesses to keep, so there is no telling
            for t in launch.touches:
                if t.kind == "store" and t.array.space == "global":
                    columns = t.blocks.tolist(), t.threads.tolist(), t.values.tolist()
                    stores.update(zip(*columns, strict=True))
        areas = Counter(specification(case.arguments["colours"]).ravel().tolist())
        roots = Counter({area: pixels // area for area, pixels in areas.items()})  # have theirs
        return (areas - roots - Counter(value for _, _, value in stores)).total()

    def round_trips(report: Report, _: Case) -> float:
        """Copies to the device of more than a flag, once something has come back."""
        later = dropwhile(lambda span: span.activity != "to host", report.timeline)
        return sum(span.activity == "to device" and span.size > 16 for span in later)

    @cuda.jit(device=True)
    def root_of(parents: Array, node: Any) -> Any:
        parent = cuda.atomic.add(parents, node, 0)
        while parent != node:
            node, parent = parent, cuda.atomic.add(parents, parent, 0)
        return node

    @cuda.jit(device=True)
    def unite(parents: Array, a: Any, b: Any) -> None:
        while a != b:
            a, b = root_of(parents, a), root_of(parents, b)
            cuda.atomic.cas(parents, max(a, b), max(a, b), min(a, b))

    @cuda.jit
    def join_alike(colours: Array, parents: Array) -> None:
        rows, columns = colours.shape
        me = cuda.grid(1)
        y, x = me // columns, me % columns
        for r, c in ((y, x - 1), (y - 1, x - 1), (y - 1, x), (y - 1, x + 1)):
            if y < rows and r >= 0 and 0 <= c < columns and colours[r, c] == colours[y, x]:
                unite(parents, me, r * columns + c)

    @cuda.jit
    def count_at_roots(parents: Array, counts: Array) -> None:
        me = cuda.grid(1)
        if me < parents.size:
            cuda.atomic.add(counts, root_of(parents, me), 1)

    @cuda.jit
    def read_from_roots(parents: Array, counts: Array, areas: Array) -> None:
        me = cuda.grid(1)
        if me < parents.size:
            areas[me] = counts[root_of(parents, me)]

    def patch_areas(colours: np.ndarray) -> np.ndarray:
        launch = (-(-colours.size // 128), 128)
        parents = cuda.to_device(np.arange(colours.size, dtype=np.int32))
        counts = cuda.to_device(np.zeros(colours.size, np.int32))
        areas = cuda.device_array_like(counts)
        join_alike[launch](cuda.to_device(colours), parents)
        count_at_roots[launch](parents, counts)
        read_from_roots[launch](parents, counts, areas)
        return areas.copy_to_host().reshape(colours.shape)

    return Exercise(
        name="patch_areas",
        chapter=8,
        title="Unite, then count",
        task=(
            "Pixels of one colour that touch, by a side *or a corner*, make a patch. Write a host "
            "function that returns, for each pixel, the number of pixels in its patch. Do all the "
            "work, the counting too, in kernels with a thread for each pixel. The starter has "
            "short forms of `root_of` and `unite`."
        ),
        specification=specification,
        outputs=("areas",),
        cases=cases,
        starter="""
            @cuda.jit(device=True)
            def root_of(parents, node):
                parent = cuda.atomic.add(parents, node, 0)
                while parent != node:
                    node, parent = parent, cuda.atomic.add(parents, parent, 0)
                return node


            @cuda.jit(device=True)
            def unite(parents, a, b):
                while a != b:
                    a, b = root_of(parents, a), root_of(parents, b)
                    cuda.atomic.cas(parents, max(a, b), max(a, b), min(a, b))


            def patch_areas(colours):
                parents = cuda.to_device(np.arange(colours.size, dtype=np.int32))
            """,
        lines=24,
        hints=(
            "A pixel has eight neighbours, but each pair need unite only once. Which four will do?",
            "Once the trees are finished, each patch has one root. Where could its pixels count "
            "themselves?",
            "Nobody may count until all have united, nor read until all have counted. What makes "
            "a whole grid wait?",
        ),
        solution=(root_of, unite, join_alike, count_at_roots, read_from_roots, patch_areas),
        explanation=(
            "Union-find does not care what makes two pixels neighbours. And once every patch has "
            "a root to stand for it, its area is a histogram of the roots. Its centre or its "
            "bounding box would take the same three launches, with other atomics."
        ),
        budgets=(
            contribution.kernels_get("colours"),
            contribution.KERNELS_FINISH,
            Budget(
                "launches",
                8,
                lambda report, _: len(report.launches),
                "Unite neighbours in one launch, in place of spreading labels round by round.",
            ),
            Budget(
                "thread for each pixel in every launch",
                1,
                threads_per_pixel,
                "Size the grid so that it covers the image.",
                at_least=True,
                rule="Every launch must have a thread for each pixel.",
                found="One has fewer.",
            ),
            Budget(
                "areas left to the host or to another pixel's thread",
                0,
                areas_not_stored,
                "Count in a kernel, and let each pixel's thread store its area.",
                rule="Each pixel's own thread must store its area.",
                found="For {used} of the pixels, it does not.",
            ),
            Budget(
                "round trips",
                0,
                round_trips,
                "Count in a kernel too, with atomics.",
                rule="The data must stay on the device between launches.",
                found="It goes through the host.",
            ),
        ),
    )


EXERCISES = [_steps_through_the_maze(), _patch_areas()]
