WRONG = {
    "column_totals": [
        ("total += a[row, column]", "total += a[row, column]; out[column] = total", "budget"),
        ("np.float32(0)", "out[column]", "uninitialized-read"),
    ],
    "commonest_digit": [
        ("counts[digit] = 0", "pass", "uninitialized-read"),
        ("counts[digit] > counts[best]", "counts[digit] >= counts[best]", "results"),
        (
            "counts[digits[row, column]] += 1",
            "for d in range(10): counts[d] += digits[row, column] == d",
            "budget",
        ),
    ],
}
