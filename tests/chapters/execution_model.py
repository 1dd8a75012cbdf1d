import numpy as np

from cudalearn.chapters import execution_model as chapter
from tests.chapters import Sample, floats


def collatz_steps(n):
    return 0 if n == 1 else 1 + collatz_steps(3 * n + 1 if n % 2 else n // 2)


def warp_samples():
    starts = np.arange(1, 71)
    steps = [collatz_steps(n) for n in starts]
    yield Sample(chapter.collatz, (3, 32), (starts, 0 * starts), {1: steps})
    lanes = np.arange(120).reshape(3, 40) % 32
    yield Sample(chapter.lane_numbers, (1, (40, 3)), (0 * lanes,), {0: lanes})
    a, out, i = floats(1000), np.zeros(1000, np.float32), np.arange(1000)
    for kernel, group in ((chapter.split_by_thread, 1), (chapter.split_by_warp, 32)):
        first = i // group % 2 == 0
        yield Sample(kernel, (8, 128), (a, out), {1: np.where(first, a + a, a * a)})
        twice = np.where(first, 1 + (a - 1) * 0.99**2, (a * a - 0.5) ** 2 - 0.5)
        yield Sample(chapter.make_two_ways(group, 2), (8, 128), (a, out), {1: twice}, str(group))
    for kernel in (chapter.copy_one_at_a_time, chapter.copy_four_at_a_time):
        yield Sample(kernel, (3, 32), (a, out), {1: a})
    backwards = np.concatenate([piece[::-1] for piece in np.split(a, range(128, 1000, 128))])
    yield Sample(chapter.reverse_pieces, (8, 128), (a,), {0: backwards})
    yield Sample(chapter.reverse_pieces_racy, (8, 128), (a,), fault="race")
    yield Sample(
        chapter.reverse_pieces_barrier_in_branch, (8, 128), (a,), fault="divergent-barrier"
    )


def sum_samples():
    values = np.random.default_rng(0).integers(-99, 100, 9001, dtype=np.int32)
    for threads, size in ((64, 1030), (1024, 9001)):
        for label, (kernel, per_thread) in chapter.sum_ladder(threads).items():
            sums = np.add.reduceat(values[:size], range(0, size, threads * per_thread))
            arguments = (values[:size], np.zeros(sums.size, np.int32))
            yield Sample(kernel, (sums.size, threads), arguments, {1: sums}, f"{label} {threads}")
    yield Sample(chapter.sum_last_warp_racy, (9, 128), (values, values[:9]), fault="race")
    seven = np.arange(1, 8)
    yield Sample(chapter.fold_once, (2, 2), (seven, 7), {0: [6, 8, 10, 4, 5, 6, 7]})
    yield Sample(chapter.sum_with_grid_barrier, (2, 1), (seven,), {0: [28, 12, 10, 4, 5, 6, 7]})


def samples():
    yield from warp_samples()
    yield from sum_samples()


WRONG = {
    "label_runs": [
        ("run < starts.size - 1", "run < starts.size", "out-of-bounds"),
        ("starts[run] + lane", "starts[run]", "results"),
        ("+ lane, starts[run + 1], 32", ", starts[run + 1] * (lane == 0)", "budget"),
    ],
    "warp_numbers": [
        ("(x + width * (y + height * z))", "x", "results"),
        ("x + width * (y + height * z)", "z + depth * (y + height * x)", "results"),
        (
            "    out[z, y, x] =",
            "    for z in range(depth * (z == 0)):\n        out[z, y, x] =",
            "budget",
        ),
    ],
    "regroup_by_job": [
        ("i = 64 * (warp // 2) + 2 * lane + warp % 2", "i = cuda.grid(1)", "results"),
        (
            "i = 64 * (warp // 2) + 2 * lane + warp % 2",
            "i = warp = cuda.grid(1)",
            "divergent branches",
        ),
        (
            "even_job(a[i]) if warp % 2 == 0 else odd_job(a[i])",
            "(even_job(a[i]), odd_job(a[i]))[i % 2]",
            "flops for each element",
        ),
    ],
    "fullest_sm": [
        (", 228 // (shared_kib + 1)", "", "budget"),
        (" by_registers, 228", " 228", "budget"),
        ("min(32, 64 // warps", "min(64 // warps", "budget"),
        ("(a.size + threads - 1) // threads", "a.size // threads", "results"),
    ],
    "ring_rounds": [
        ("cuda.syncthreads()  # every thread has written", "", "race"),
        ("cuda.syncthreads()  # every thread has read", "", "race"),
        ("  # every thread has read", "; cuda.syncthreads()", "budget"),
    ],
    "shape_for_the_kernel": [
        ("1, 256", "16, 16", "percent load efficiency"),
        ("1, 256", "1, 32", "percent occupancy on an H100"),
    ],
    "maxima_of_any_block": [
        ("(size + 1) // 2", "size // 2", "faults"),
        ("cuda.syncthreads()", "", "race"),
        ("max(piece[t], ", "max(0, piece[t], ", "results"),
        ("kept = (size + 1) // 2", "kept = size - 1", "budget"),
        (
            "    if t < size:",
            "    if t == 0:\n        best = a[start]\n        for k in range(1, size):\n"
            "            best = max(best, a[start + k])\n        out[cuda.blockIdx.x] = best\n"
            "    return\n    if t < size:",
            "loads by any one thread",
        ),
    ],
    "dot_in_pieces": [
        ("min(1024 * (block + 1), a.size)", "1024 * (block + 1)", "out-of-bounds"),
        ("total += a[i] * b[i]", "total += a[i] * b[i]; work[block, t] = total", "budget"),
        (
            "1024 * block + t, min(1024 * (block + 1), a.size), 128",
            "1024 * block + 8 * t, min(1024 * block + 8 * t + 8, a.size)",
            "sectors per load",
        ),
    ],
    "row_totals_by_warp": [
        ("cuda.syncwarp()", "", "race"),
        ("lane, a.shape[1], 32", "a.shape[1] * (lane == 0)", "loads by any one thread"),
        ("    if row < out.size", "    cuda.syncthreads()\n    if row < out.size", "budget"),
    ],
    "frozen_polynomial": [
        ("tuple(coefficients)", "tuple(coefficients[::-1])", "results"),
        ("tuple(coefficients)", "cuda.to_device(coefficients)", "budget"),
    ],
    "relaunch_to_one": [
        ("(values.size + 15) // 16", "max(values.size // 16, 1)", "results"),
        ("values = fewer", "return fewer.copy_to_host().min()", "value left by the last launch"),
        ("values = fewer", "values = cuda.to_device(fewer.copy_to_host())", "budget"),
    ],
    "jump_to_roots": [
        ("grid.sync()", "cuda.syncthreads()", "race"),
        ("grid.sync()  # every thread has written", "", "race"),
        ("reach *= 2", "reach += 1", "budget"),
    ],
}
