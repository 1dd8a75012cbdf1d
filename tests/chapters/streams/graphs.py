WRONG = {
    "replay_the_steps": [
        ("    issue(steps % 10)\n", "", "results"),
        ("10)", "5)", "results"),
        ("replay = capture(stream, lambda: issue(10))", "replay = lambda: issue(10)", "budget"),
    ],
}
