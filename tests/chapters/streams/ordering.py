WRONG = {
    "own_stream_round_trip": [
        ("    stream.synchronize()\n", "", "race"),
        ("larger[4, 64, stream]", "larger[4, 64]", "copies or launches in the default stream"),
        ("cuda.pinned_array(", "np.empty(", "pageable copies"),
    ],
    "beside_the_default_stream": [
        ("new_stream(non_blocking=True)", "cuda.stream()", "budget"),
        (
            "device_a.copy_to_host(stream=stream)",
            "device_a[:].copy_to_host(stream=cuda.stream())",
            "race",
        ),
        ("    squares = library", "    stream.synchronize()\n    squares = library", "budget"),
    ],
}
