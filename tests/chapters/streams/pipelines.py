WRONG = {
    "pipeline_with_halo": [
        ("stop + 1]", "stop]", "out-of-bounds"),
        ("    cuda.synchronize()\n", "    stream.synchronize()\n", "race"),
        ("in_flight.append((stream, chunk, out))", "stream.synchronize()", "budget"),
        ("cuda.pinned_array_like(a)", "np.empty_like(a)", "pageable copies"),
    ],
    "mend_the_staging": [
        ("stream.synchronize()", "streams[1 - slot].synchronize()", "budget"),
        ("stream.synchronize()", "streams[0].synchronize()", "race"),
        ("stream.synchronize()", "cuda.synchronize()", "budget"),
    ],
}
