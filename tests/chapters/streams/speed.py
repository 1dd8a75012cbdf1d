WRONG = {
    "faster_round_trip": [
        ("(a.size + 5) // 6", "a.size", "deadline"),
        ("device[start : start + step]", "device[: a[start : start + step].size]", "race"),
        ("    cuda.synchronize()", "    pass", "race"),
    ]
}
