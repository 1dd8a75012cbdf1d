WRONG = {
    "faster_average": [
        (
            "total += frames[k, row, column]",
            "total += frames[k, row, column]; out[row, column] = total",
            "deadline",
        ),
        ("(rows + 7) // 8)", "rows // 8 or 1)", "results"),
    ]
}
