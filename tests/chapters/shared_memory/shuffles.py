WRONG = {
    "warp_running_totals": [
        ("cuda.laneid >= 1 << step", "True", "results"),
        ("cuda.laneid", "cuda.threadIdx.x", "results"),
        (
            "out[i] = total",
            "out[i] = 0\n        for k in range(i - cuda.laneid, i + 1):\n"
            "            out[i] += a[k]",
            "budget",
        ),
    ],
    "centre_in_eights": [
        ("shfl_xor_sync", "shfl_down_sync", "results"),
        ("(1, 2, 4)", "(1, 2, 3)", "results"),
        ("total / np.float32(8)", "np.sum(a[i - i % 8 : i - i % 8 + 8]) / 8", "budget"),
    ],
    "positives_first": [
        (" + lane - before", " + lane", "faults"),
        ("mine > 0", "mine < 0", "results"),
        (
            "    place = ",
            "    before = 0\n    for k in range(i - lane, min(i, a.size)):\n"
            "        before += a[k] > 0\n    place = ",
            "budget",
        ),
    ],
}
