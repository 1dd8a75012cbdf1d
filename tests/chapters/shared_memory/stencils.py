WRONG = {
    "window_maximum": [
        ("-np.inf", "0", "results"),
        ("range(t, 76, 64)", "range(t, 64, 64)", "uninitialized-read"),
        ("tile[t + k]", "a[min(max(i + k - 6, 0), a.size - 1)]", "budget"),
    ],
}
