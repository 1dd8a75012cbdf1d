WRONG = {
    "pack_the_pieces": [
        (
            "np.concatenate(pieces)",
            "np.concatenate([cuda.to_device(p).copy_to_host() for p in pieces])",
            "budget",
        ),
        ("(packed.size + 255) // 256", "1", "results"),
    ],
    "leave_it_on_the_host": [
        ("(reachable, ", "(cuda.to_device(table), ", "budget"),
        ("out.copy_to_host()", "table[indices + 1] - table[indices]", "host"),
    ],
}
