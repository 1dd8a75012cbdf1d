WRONG = {
    "relaunch_to_one": [
        ("(values.size + 15) // 16", "max(values.size // 16, 1)", "results"),
        ("values = fewer", "return fewer.copy_to_host().min()", "value left by the last launch"),
        ("values = fewer", "values = cuda.to_device(fewer.copy_to_host())", "budget"),
    ],
    "jump_to_roots": [
        ("grid.sync()", "cuda.syncthreads()", "race"),
        ("grid.sync()  # every thread has written", "", "race"),
        ("reach *= 2", "reach += 1", "budget"),
    ],
}
