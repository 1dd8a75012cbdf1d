BOTH_STRIDES = "range(t, row.size, cuda.blockDim.x)"
SEARCH = f"for k in {BOTH_STRIDES}:\n        cuda.atomic.min"
WRONG = {
    "mend_the_launch": [
        (BOTH_STRIDES, "range(t, min(row.size, 1024), cuda.blockDim.x)", "results"),
        ("[len(a), 256]", "[len(a), 1]", "budget"),
        (SEARCH, "for k in range(row.size * (t == 0)):\n        cuda.atomic.min", "budget"),
        ("[len(a), 256]", "[len(a), a.shape[1] // 2 + 25]", "launch-config"),
    ],
    "mend_the_lookup": [
        ("0 <= item < prices.size", "item < prices.size", "results"),
        ("0 <= item < prices.size", "0 <= item <= prices.size", "out-of-bounds"),
        (" if 0 <= item < prices.size else 0", "", "out-of-bounds"),
    ],
    "mend_the_edges": [
        ("min(strength, 255)", "strength", "results"),
        ("np.int32(image[y, x])", "image[y, x]", "results"),
        ("max(x - 1, 0)", "x - 1", "results"),
        ("out[y, x] = min", "out[y, x] = 0\n        out[y, x] += min", "budget"),
    ],
}
