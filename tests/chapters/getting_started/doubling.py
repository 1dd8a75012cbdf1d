WRONG = {
    "add_ten": [
        ("a[i] + np", "i + np", "results"),
        ("out[i] = a[i] + np.float32(10)", "a[i] += 10; out[i] = a[i]", "inputs"),
        ("cuda.grid(1)", "cuda.threadIdx.x", "results"),
        ("out[i] = a", "for i in range(a.size * (i == 0)): out[i] = a", "budget"),
    ],
    "last_first": [
        ("i < out.size", "i <= out.size", "out-of-bounds"),
        ("a.size - 1 - i", "-i", "results"),
    ],
}
