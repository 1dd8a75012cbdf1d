TILE_LOOP = """count = min(32, vector.size - start)
        if t < count:
            tile[t] = vector[start + t]
        cuda.syncthreads()  # the tile is filled
        if row < out.size:
            for k in range(count):
                total += matrix[row, start + k] * tile[k]"""


CLAMPED = """tile[t] = vector[min(start + t, vector.size - 1)]
        cuda.syncthreads()
        if row < out.size:
            for k in range(32):
                total += matrix[row, min(start + k, vector.size - 1)] * tile[k]"""


HEAD = "while k < columns and (row * columns + k) % 4 != 0:"
CLEARING = "for level in range(t, 256, threads):\n        bins[level] = 0"
COPYING = "for level in range(t, 256, threads):\n        out["
WRONG = {
    "mend_the_last_tile": [
        (TILE_LOOP, CLAMPED, "results"),
        ("range(count)", "range(32)", "out-of-bounds"),
        ("range(0, vector.size, 32)", "range(0, vector.size - 31, 32)", "results"),
        ("if t < count:", "if t >= count:\n            break\n        else:", "divergent-barrier"),
        ("* tile[k]", "* vector[start + k]", "budget"),
    ],
    "mend_the_wide_loads": [
        (HEAD, "while k < columns:", "budget"),
        (HEAD, "while k < columns and row * columns % 4 != 0:", "budget"),
        (HEAD, "while (row * columns + k) % 4 != 0:", "out-of-bounds"),
        ("total += a[row, k]", "pass", "results"),
    ],
    "mend_the_bins": [
        (CLEARING, "for level in range(256):\n        bins[level] = 0", "budget"),
        (CLEARING, "for level in range(256 * (t == 0)):\n        bins[level] = 0", "budget"),
        (CLEARING, "bins[t % 256] = bins[(t + threads) % 256] = 0", "uninitialized-read"),
        (COPYING, "for level in range(256 * (t == 0)):\n        out[", "budget"),
        ("images[image, k], 1", "images[image, k] % threads, 1", "results"),
    ],
}
