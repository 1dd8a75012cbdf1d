WRONG = {
    "faster_queues": [
        ("(128, 33)", "(128, 32)", "deadline"),
        ("    cuda.syncthreads()\n    own", "    own", "race"),
    ]
}
