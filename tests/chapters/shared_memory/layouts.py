WRONG = {
    "pad_the_strip": [
        ("36", "33", "bank conflicts"),
        ("36", "44", "bytes of shared memory"),
        ("tile[column, row]", "a[cuda.blockIdx.x, column, row]", "sectors per load"),
    ],
}
