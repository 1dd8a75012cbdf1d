WRONG = {
    "scale_and_shift": [
        ("column, row = ", "row, column = ", "results"),
        (" and column < out.shape[1]", "", "out-of-bounds"),
    ],
    "times_table": [
        ("divmod(i, out.shape[1])", "divmod(i, out.shape[0])", "out-of-bounds"),
        (
            "row, column = divmod(i, out.shape[1])",
            "column, row = divmod(i, out.shape[0])",
            "sectors per store",
        ),
    ],
    "any_shape": [
        ("min(columns, 256)", "32", "threads for each element"),
        ("min(columns, 256)", "columns; height = 1", "runs"),
        ("256 // width", "256", "launch-config"),
    ],
}
