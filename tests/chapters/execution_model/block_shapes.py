WRONG = {
    "shape_for_the_kernel": [
        ("1, 256", "16, 16", "percent load efficiency"),
        ("1, 256", "1, 32", "percent occupancy on an H100"),
    ],
}
