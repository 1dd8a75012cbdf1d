WRONG = {
    "place_of_largest": [
        ("-np.inf", "0", "results"),
        ("array(128, np.float32)", "array(128, np.int32)", "results"),
        (" or (value == values[t] and place < places[t])", "", "results"),
        (
            "out[cuda.blockIdx.x] = places[0]",
            "best = i\n        for k in range(i, min(i + 128, a.size)):\n"
            "            best = k if a[k] > a[best] else best\n"
            "        out[cuda.blockIdx.x] = best",
            "loads by any one thread",
        ),
    ],
    "row_dot_products": [
        ("half = cuda.blockDim.x // 2", "half = 16", "results"),
        ("range(t, a.shape[1], cuda.blockDim.x)", "range(a.shape[1] * (t == 0))", "budget"),
        (
            "range(t, a.shape[1], cuda.blockDim.x)",
            "range(t * a.shape[1] // cuda.blockDim.x, (t + 1) * a.shape[1] // cuda.blockDim.x)",
            "sectors per load",
        ),
        (
            "half //= 2",
            "half //= 2; cuda.syncthreads(); cuda.syncthreads()",
            "barriers for each warp",
        ),
    ],
}
