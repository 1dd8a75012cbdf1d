LAST_BARRIER = "cuda.syncthreads()  # every thread has read"
UPDATE = """if k < row < m.shape[0] and k < column < m.shape[1]:
        m[row, column] -= m[row, k] / m[k, k] * m[k, column]"""


UPDATE_AFTER_A_BARRIER = """inside = k < row < m.shape[0] and k <= column < m.shape[1]
    factor = m[row, k] / m[k, k] if inside else 0
    cuda.syncthreads()
    if inside:
        m[row, column] -= factor * m[k, column]"""


UPDATE_BY_ONE_THREAD = """if k < row < m.shape[0] and column == 0:
        for c in range(k + 1, m.shape[1]):
            m[row, c] -= m[row, k] / m[k, k] * m[k, c]"""


JOIN = "add_rows[4, 64, main](rows, out)\n    result = out.copy_to_host(stream=main)"
JOIN_ON_THE_HOST = "main.synchronize()\n    result = rows.copy_to_host(stream=main).sum(axis=0)"
WRONG = {
    "mend_the_second_sum": [
        (LAST_BARRIER, "cuda.syncwarp()  #", "race"),
        (LAST_BARRIER, "cuda.threadfence_block()  #", "race"),
        (LAST_BARRIER, "cuda.nanosleep(1000)  #", "race"),
        ("(tile, centred", "(cuda.shared.array(64, np.float32), centred", "budget"),
        ("total_for_all(tile, x)", "np.sum(a[row])", "budget"),
    ],
    "mend_the_elimination": [
        (UPDATE, UPDATE_AFTER_A_BARRIER, "race"),
        (UPDATE, UPDATE_BY_ONE_THREAD, "budget"),
        ("np.triu(m.copy_to_host())", "m.copy_to_host()", "results"),
    ],
    "mend_the_join": [
        ("done.wait(main)", "done.wait(worker)", "race"),
        ("    done.wait(main)", "cuda.synchronize()", "budget"),
        ("[cuda.stream() for _ in a]", "[cuda.stream()] * len(a)", "budget"),
        ("add_rows[4, 64, main]", "add_rows[4, 64]", "budget"),
        (JOIN, JOIN_ON_THE_HOST, "launch more than there are rows"),
    ],
}
