WRONG = {
    "rows_side_by_side": [
        ("(rows[k], ", "(cuda.to_device(a[k]), ", "budget"),
        ("[cuda.stream() for _ in a]", "[cuda.stream()] * len(a)", "budget"),
        ("peaks.copy_to_host()", "peaks.copy_to_host(stream=stream)", "race"),
    ],
    "wait_for_an_event": [
        ("q_ready.wait(left)", "pass", "race"),
        ("(p, q, s, 1)", "(p, q, s, 0)", "naps in all"),
        ("q_ready.wait(left)", "q_ready.record(right); q_ready.wait(left)", "budget"),
        (
            "q_ready.wait(left)",
            "q_ready.synchronize()",
            "launches made after the first kernel has ended",
        ),
    ],
}
