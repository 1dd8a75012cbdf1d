WRONG = {
    "faster_round_trip": [
        ("(a.size + 5) // 6", "a.size", "deadline"),
        ("    cuda.synchronize()", "    pass", "race"),
    ]
}
