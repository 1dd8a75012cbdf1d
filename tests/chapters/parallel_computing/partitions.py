WRONG = {
    "run_totals": [
        ("(a.size + workers - 1) // workers", "a.size // workers", "results"),
        ("min((worker + 1) * share, a.size)", "(worker + 1) * share", "out-of-bounds"),
        ("total += a[i]", "out[worker] += a[i]", "uninitialized-read"),
    ],
    "deal_in_hands": [
        ("out[i] = worker", "out[size - 1 - i] = (size - 1 - i) // hand % workers", "budget"),
        ("workers * hand)", "workers)", "race"),
        ("min(start + hand, size)", "start + hand", "out-of-bounds"),
    ],
    "three_tasks": [
        ("0 if task == 2 else a[0]", "0", "results"),
        ("value < 0", "value <= 0", "results"),
        ("cuda.blockIdx.x", "cuda.threadIdx.x", "results"),
    ],
}
