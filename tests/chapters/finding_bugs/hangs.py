FOLD = """other = cuda.shfl_down_sync((1 << lanes) - 1, total, step)
        if lane + step < lanes:
            total += other"""


SUM_BY_ONE_LANE = "if lane == 0 and step == 1:\n            total = np.sum(a[row, t : t + 32])"
WRONG = {
    "mend_the_rounds": [
        ("while going:", "for _ in range(last):", "budget"),
        ("while going:", "for _ in range(8):", "results"),
        ("syncthreads_or", "syncthreads_and", "results"),
        ("syncthreads_or(", "any_sync(0xFFFFFFFF, ", "divergent-barrier"),
    ],
    "mend_the_short_warp": [
        ("if lane + step < lanes:", "if True:", "warp-mask"),
        (FOLD, "total += cuda.shfl_sync(-1, total, min(lane + step, lanes - 1))", "results"),
        ("np.sum(sums[: (cuda.blockDim.x + 31) // 32])", "np.sum(a[row])", "budget"),
        (FOLD, SUM_BY_ONE_LANE, "budget"),
    ],
    "mend_the_probing": [
        ("tried < table.size", "tried < 64", "results"),
        ("tried < table.size", "tried < table.size - 1", "results"),
        ("tried < table.size", "slot < table.size - 1", "results"),
        ("tried < table.size", "tried < 200", "budget"),
        (" and table[slot] != -1", "", "budget"),
    ],
}
