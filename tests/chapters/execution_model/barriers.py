WRONG = {
    "ring_rounds": [
        ("cuda.syncthreads()  # every thread has written", "", "race"),
        ("cuda.syncthreads()  # every thread has read", "", "race"),
        ("  # every thread has read", "; cuda.syncthreads()", "budget"),
    ],
}
