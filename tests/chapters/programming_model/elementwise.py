WRONG = {
    "differences": [
        ("i < out.size", "i < a.size", "out-of-bounds"),
        ("a[i + 1] - a[i]", "a[i] - a[i - 1]", "results"),
    ],
    "smooth_band": [
        ("@cuda.jit(device=True)", "", "compile-error"),
        (
            "min(max((x - low) / (high - low), 0), 1)",
            "max(min((x - low) / (high - low), 0), 1)",
            "results",
        ),
    ],
    "saxpy": [
        ("cuda.gridsize(1)", "cuda.blockDim.x", "race"),
        ("cuda.grid(1), y.size, cuda.gridsize(1)", "y.size * (cuda.grid(1) == 0)", "budget"),
    ],
    "stay_in_float32": [
        ("np.float32(k + 1)", "(k + 1)", "float64 flops"),
        ("np.float32(0),", "0,", "float64 flops"),
    ],
}
