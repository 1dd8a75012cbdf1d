WRONG = {
    "turn_anticlockwise": [
        ("x, y = cuda.grid(2)", "y, x = cuda.grid(2)", "sectors per store"),
        ("a[x, a.shape[1] - 1 - y]", "a[a.shape[0] - 1 - x, y]", "results"),
    ],
    "transpose_in_patches": [
        ("out[y, x] =", "y, x = divmod(cuda.grid(1), out.shape[1]); out[y, x] =", "budget"),
        ("out.shape[1] // 8", "out.shape[0] // 8", "out-of-bounds"),
    ],
}
