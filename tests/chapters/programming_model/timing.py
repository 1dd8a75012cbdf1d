WRONG = {
    "fuse": [
        ("difference * difference", "(a[i] - b[i]) * (a[i] - b[i])", "budget"),
        ("difference * difference", "difference", "results"),
    ],
}
