WRONG = {
    "take_turns": [
        ("cuda.synchronize()\n    launch", "launch", "race"),
        ("cuda.synchronize()\n    return", "return", "race"),
        ("cuda.managed_array(a.size, np.float32)", "a.copy()", "budget"),
    ],
}
