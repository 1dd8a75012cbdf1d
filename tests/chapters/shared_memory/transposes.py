WRONG = {
    "turn_through_a_tile": [
        ("rows - 1 - (top + x)", "top + x", "results"),
        ("(32, 33)", "(32, 32)", "bank conflicts"),
        ("= tile[x, y]", "= a[top + x, left + y]", "sectors per load"),
    ],
    "plus_its_transpose": [
        ("tile[x, y ^ x]", "a[left + x, top + y]", "sectors per load"),
        ("(32, 32)", "(32, 34)", "budget"),
        ("tile[x, y ^ x]", "tile[y, x ^ y]", "uninitialized-read"),
    ],
}
