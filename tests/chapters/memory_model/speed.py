WRONG = {
    "faster_average": [
        (
            "(columns + 31) // 32, (rows + 7) // 8), (32, 8)",
            "columns, (rows + 31) // 32), (1, 32)",
            "deadline",
        ),
        ("(rows + 7) // 8)", "rows // 8 or 1)", "results"),
    ]
}
