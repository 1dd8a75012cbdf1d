WRONG = {
    "faster_peaks": [
        ("range(i, wide_count, count)", "range(i, min(wide_count, 16384), count)", "results"),
        ("abs(wide[row, k])", "wide[row, k]", "results"),
        (
            "narrow[(1, rows), 64](spare, 4096, spare, 4096, 64)\n"
            "    finish[rows, 1](spare, 4096, 64",
            "finish[rows, 1](spare, 0, 4096",
            "deadline",
        ),
    ]
}
