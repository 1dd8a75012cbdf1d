WRONG = {
    "delay_signal": [
        (
            "elif i < out.size:\n        out[i] = a[i - delay]",
            "if i < a.size:\n        out[i + delay] = a[i]",
            "sectors per store",
        ),
        ("out[i] = 0", "pass", "results"),
        ("elif i < out.size", "else", "out-of-bounds"),
    ],
    "tint_pixels": [
        (
            "cuda.grid(1), out.size, cuda.gridsize(1)",
            "3 * cuda.grid(1), min(3 * cuda.grid(1) + 3, out.size)",
            "sectors per store",
        ),
        ("out.size", "out.shape[0]", "results"),
    ],
    "choose_the_layout": [
        ("np.ascontiguousarray(points.T)", "points.T", "sectors per load of float32"),
        ("np.ascontiguousarray(points.T)", "points.reshape(points.shape[::-1])", "results"),
        ("(out.size + 255) // 256, 256", "out.size, 1", "threads in a block"),
    ],
    "sums_of_four": [
        ("load4(a, 4 * i)", "a[4 * i], a[4 * i + 1], a[4 * i + 2], a[4 * i + 3]", "budget"),
        ("4 * i + 3 < a.size", "4 * i < a.size", "out-of-bounds"),
        ("load4(a, 4 * i)", "load4(a, i)", "misaligned-access"),
    ],
}
