import numpy as np

from cudalearn.chapters import streams as chapter
from tests.chapters import Sample


def samples():
    a = np.arange(300, dtype=np.float32)
    yield Sample(chapter.busy, (3, 128), (a, 7), {0: a + 7})
    yield Sample(chapter.busy_in_vain, (3, 128), (a, 7), {0: a})
    yield Sample(chapter.nap, (3, 128), (a, 7), {0: a + 7})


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
    "rows_side_by_side": [
        ("(rows[k], ", "(cuda.to_device(a[k]), ", "budget"),
        ("[cuda.stream() for _ in a]", "[cuda.stream()] * len(a)", "budget"),
        ("peaks.copy_to_host()", "peaks.copy_to_host(stream=stream)", "race"),
    ],
    "wait_for_an_event": [
        ("q_ready.wait(left)", "pass", "race"),
        ("(p, q, s, 1)", "(p, q, s, 0)", "naps in all"),
        ("q_ready.wait(left)", "q_ready.record(right); q_ready.wait(left)", "budget"),
        (
            "q_ready.wait(left)",
            "q_ready.synchronize()",
            "launches made after the first kernel has ended",
        ),
    ],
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
    "work_while_you_wait": [
        ("answer = chore()", "cuda.synchronize(); answer = chore()", "budget"),
        ("device_a.copy_to_host()", "a**2", "host"),
    ],
    "replay_the_steps": [
        ("    issue(steps % 10)\n", "", "results"),
        ("10)", "5)", "results"),
        ("replay = capture(stream, lambda: issue(10))", "replay = lambda: issue(10)", "budget"),
    ],
}
