WRONG = {
    "faster_bins": [
        ("<= value", "< value", "results"),
        ("min((values.size + 255) // 256, 1024)", "(values.size + 255) // 256", "deadline"),
        (
            "    count_by_halving[",
            "    values.copy_to_host()\n    count_by_halving[",
            "ways to the host",
        ),
    ]
}
