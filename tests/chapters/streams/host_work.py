WRONG = {
    "work_while_you_wait": [
        ("answer = chore()", "cuda.synchronize(); answer = chore()", "budget"),
        ("device_a.copy_to_host()", "a**2", "host"),
    ],
}
