import numpy as np

from cudalearn.chapters.parallel_patterns.search import kernels as search
from tests.chapters import Sample, floats


def samples():
    rng = np.random.default_rng(0)
    queries, out = np.arange(-3, 67, dtype=np.int32), np.zeros(70, np.int32)
    tables = [np.sort(rng.integers(0, 64, size, dtype=np.int32)) for size in (1, 31, 32, 100)]
    for table in (*tables, 60 * np.sort(floats(45))):
        for kernel, searched in (
            (search.search_plain, table),
            (search.search_in_step, table),
            (search.search_by_levels, search.by_levels(table)),
        ):
            expected = {2: np.searchsorted(table, queries)}
            yield Sample(kernel, (3, 32), (searched, queries, out), expected, f"in {table.size}")
    for a, b in (tables[2:], tables[:1:-1]):
        merged = np.sort(np.append(a, b))
        yield Sample(search.merge_by_rank, (4, 32), (a, b, 0 * merged), {2: merged}, f"{a.size}")


WRONG = {
    "read_off_the_curve": [
        ("min(max(queries[i], xs[left]), xs[right])", "queries[i]", "results"),
        ("right - left > 1", "right > left", "endless-loop"),
        ("(left + right) // 2", "left + 1", "budget"),
    ],
    "merge_by_place": [
        ("max(0, k - b.size)", "0", "out-of-bounds"),
        ("b[k - 1 - middle]", "b[min(k - middle, b.size - 1)]", "results"),
        ("(low + high) // 2", "low", "budget"),
        ("k = cuda.grid(1)", "k = cuda.grid(1) * 5 % cuda.gridsize(1)", "sectors per store"),
    ],
}
