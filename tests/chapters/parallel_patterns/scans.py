import numpy as np

from cudalearn.chapters.parallel_patterns.scans import kernels as scans
from tests.chapters import Sample, floats


def samples():
    for kernel, launches in (
        (scans.scan_doubling, ((1, 1), (30, 13), (1100, 1024))),
        (scans.scan_up_and_down, ((1, 1), (30, 13), (200, 96), (1100, 1024))),
        (scans.scan_shuffled, ((1, 32), (200, 96), (1100, 1024))),
    ):
        for size, threads in launches:
            a = floats(size)
            pieces = [piece.cumsum() for piece in np.split(a, range(threads, size, threads))]
            expected = {1: np.concatenate(pieces)}
            yield Sample(kernel, (len(pieces), threads), (a, 0 * a), expected, f"of {size}")
    ones, totals = np.ones(70, np.float32), np.array([32, 64, 70], np.float32)
    within = np.arange(70, dtype=np.float32) % 32 + 1
    arguments = (ones, 0 * ones, 0 * totals)
    yield Sample(scans.scan_and_total, (3, 32), arguments, {1: within, 2: [32, 32, 6]})
    yield Sample(scans.add_carries, (3, 32), (within, totals), {0: ones.cumsum()})
    for size, blocks in ((5, 1), (700, 11)):
        a = floats(size)
        board = (np.zeros(1, np.int32), np.zeros(blocks, np.float32), np.zeros(blocks, np.int32))
        arguments = (a, 0 * a, *board)
        yield Sample(scans.scan_chained, (blocks, 64), arguments, {1: a.cumsum()}, f"of {size}")


WRONG = {
    "fill_the_gaps": [
        ("cuda.syncthreads()  # until they have been read", "pass", "race"),
        ("t >= gap and mine == 0", "t >= gap and tile[t - gap] != 0", "results"),
        ("gap < block_size", "gap < min(block_size, 128)", "results"),
        (
            "    gap = 1\n",
            "    gap = block_size\n"
            "    for turn in range(block_size):\n"
            "        if t == turn:\n"
            "            mine = tile[t - 1] if t > 0 and mine == 0 else mine\n"
            "            tile[t] = mine\n"
            "        cuda.syncthreads()\n",
            "barriers for each warp",
        ),
        (
            "    gap = 1\n",
            "    gap = block_size\n"
            "    for k in range(t if i < a.size else 0):\n"
            "        if mine == 0:\n"
            "            mine = a[i - 1 - k]\n",
            "budget",
        ),
    ],
    "running_balance": [
        ("factor *= factors[t - gap]", "pass", "results"),
        (
            "    gap = 1\n",
            "    gap = block_size\n"
            "    for turn in range(block_size):\n"
            "        if t == turn:\n"
            "            total += factor * sums[t - 1] if t > 0 else np.float32(0)\n"
            "            sums[t] = total\n"
            "        cuda.syncthreads()\n",
            "barriers for each warp",
        ),
        ("factor * sums[t - gap]", "factors[t - gap] * sums[t - gap]", "results"),
        ("cuda.syncthreads()  # until they have been read", "pass", "race"),
        (
            "    gap = 1\n",
            "    gap, total = block_size, np.float32(0)\n"
            "    for k in range(i - t, min(i + 1, out.size)):\n"
            "        total = growth[k] * total + paid[k]\n",
            "budget",
        ),
    ],
    "scan_in_three_trips": [
        ("block_scan(mine) - mine", "block_scan(mine)", "results"),
        ("scan_the_totals[1, 256](totals)", "pass", "results"),
        (
            "    scan_the_totals[1, 256](totals)",
            "    scan_from_carries[blocks, 256](source, totals, out)\n"
            "    scan_the_totals[1, 256](totals)",
            "trips of the array through global memory",
        ),
        (
            "    total_each_piece[blocks, 256](source, totals)",
            "    from cudalearn.chapters.parallel_patterns import scan_in_one_pass\n"
            "    scan_in_one_pass(source, out)\n"
            "    return out.copy_to_host() - a",
            "atomics",
        ),
        (
            "    total_each_piece[blocks, 256](source, totals)",
            "    from cudalearn.chapters.parallel_patterns import scan_shuffled\n"
            "    scan_shuffled[blocks, 256](source, out)\n"
            "    sums = out.copy_to_host()\n"
            "    for start in range(256, a.size, 256):\n"
            "        sums[start : start + 256] += sums[start - 1]\n"
            "    return sums - a",
            "results that a kernel made",
        ),
    ],
}
