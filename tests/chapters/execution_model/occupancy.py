WRONG = {
    "fullest_sm": [
        (", 228 // (shared_kib + 1)", "", "budget"),
        (" by_registers, 228", " 228", "budget"),
        ("min(32, 64 // warps", "min(64 // warps", "budget"),
        ("(a.size + threads - 1) // threads", "a.size // threads", "results"),
    ],
}
