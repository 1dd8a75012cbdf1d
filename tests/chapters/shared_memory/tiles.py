WRONG = {
    "ranks_in_block": [
        ("cuda.syncthreads()", "pass", "race"),
        ("range(count)", "range(block_size)", "uninitialized-read"),
        ("tile[k] < mine", "a[i - t + k] < mine", "budget"),
    ],
    "spread_heat": [
        ("cuda.syncthreads()  # until the neighbours have read", "pass", "race"),
        ("cuda.syncthreads()  # until the neighbours have written", "pass", "race"),
        ("ring[t] = a[i]", "ring[t] = (a[i] + a[i]) / 2", "budget"),
    ],
    "ring_convolution": [
        ("both[:block_size], both[block_size:]", "both, cuda.shared.array(0, np.int32)", "results"),
        ("array(0,", "array(256,", "bytes of static shared memory"),
        ("first[k] *", "a[i - t + k] *", "budget"),
    ],
    "staggered_row_sums": [
        ("(k + t) % 32", "(k + 2 * t) % 32", "bank conflicts"),
        ("(32, 32)", "(32, 34)", "budget"),
        ("tile[t, (k + t) % 32]", "tile[k, t]", "results"),
        ("tile[t, (k + t) % 32]", "a[top + t, k]", "sectors per load"),
    ],
    "hand_over": [
        ("cuda.threadfence()", "pass", "race"),
        ("cuda.threadfence()", "cuda.threadfence_block()", "race"),
        ("cuda.syncthreads()  # until the whole block has written and fenced", "pass", "race"),
        ("cuda.syncthreads()  # until the ticket is known", "pass", "race"),
        ("squares[a.size - 1 - k]", "a[a.size - 1 - k] ** 2", "budget"),
    ],
}
