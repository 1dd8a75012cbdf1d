WRONG = {
    "label_runs": [
        ("run < starts.size - 1", "run < starts.size", "out-of-bounds"),
        ("starts[run] + lane", "starts[run]", "results"),
        ("+ lane, starts[run + 1], 32", ", starts[run + 1] * (lane == 0)", "budget"),
    ],
    "warp_numbers": [
        ("(x + width * (y + height * z))", "x", "results"),
        ("x + width * (y + height * z)", "z + depth * (y + height * x)", "results"),
        (
            "    out[z, y, x] =",
            "    for z in range(depth * (z == 0)):\n        out[z, y, x] =",
            "budget",
        ),
    ],
    "regroup_by_job": [
        ("i = 64 * (warp // 2) + 2 * lane + warp % 2", "i = cuda.grid(1)", "results"),
        (
            "i = 64 * (warp // 2) + 2 * lane + warp % 2",
            "i = warp = cuda.grid(1)",
            "divergent branches",
        ),
        (
            "even_job(a[i]) if warp % 2 == 0 else odd_job(a[i])",
            "(even_job(a[i]), odd_job(a[i]))[i % 2]",
            "flops for each element",
        ),
    ],
}
