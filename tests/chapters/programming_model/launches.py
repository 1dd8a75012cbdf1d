WRONG = {
    "round_trip": [
        ("(a.size + 255) // 256", "256", "results"),
        ("(a.size + 255) // 256", "max(a.size // 256, 1)", "results"),
        ("cuda.to_device(a), cuda.to_device(b)", "a, b", "budget"),
        ("device_out.copy_to_host()", "a * b", "host"),
        ("device_out.copy_to_host()", "device_out", "results"),
    ],
    "mirror_blocks": [
        ("cuda.gridDim.x - 1 -", "cuda.gridDim.x -", "out-of-bounds"),
        ("opposite * cuda.blockDim.x + cuda.threadIdx.x", "a.size - 1 - mine", "results"),
    ],
}
