WRONG = {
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
}
