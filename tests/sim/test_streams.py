import numpy as np
import pytest

from cudalearn.sim import cuda
from tests.sim import define, kernel_of, kinds, recorded

KERNELS = {
    "fill": kernel_of("a[i] = value", "a, value"),
    "copy": kernel_of("out[i] = a[i]"),
    "every_other": kernel_of("a[2 * i + first] = first", "a, first"),
    "bump": kernel_of("cuda.atomic.add(a, 0, 1)", "a"),
}
SETUP = """
s, t, u = cuda.stream(), cuda.stream(), cuda.stream()
e, f = cuda.event(), cuda.event()
a, b = cuda.to_device(np.zeros(8)), cuda.to_device(np.zeros(8))
pinned, managed, pageable = cuda.pinned_array(8), cuda.managed_array(8), np.zeros(8)
managed[:] = 0
"""
WRITE, READ = "fill[1, 8, s](a, 1); ", "copy[1, 8, t](a, b)"

ORDERED = [
    WRITE + "e.record(s); e.wait(t); " + READ,
    WRITE + "e.record(s); e.wait(u); f.record(u); f.wait(t); " + READ,
    WRITE + "s.synchronize(); " + READ,
    WRITE + "e.record(s); e.synchronize(); " + READ,
    WRITE + "e.record(s)\nwhile not e.query(): pass\n" + READ,
    WRITE + "fill[1, 8](b, 0); " + READ,
    WRITE + "assert a.copy_to_host(stream=s)[0] == 1; " + READ,
    WRITE + "fill[1, 8, t](a, 1)",
    "every_other[1, 4, s](a, 0); every_other[1, 4, t](a, 1)",
    "fill[1, 4, s](a[:4], 1); fill[1, 4, t](a[4:], 2)",
    "bump[1, 8, s](a); bump[1, 8, t](a); assert a[0] == 16",
    WRITE
    + "a.copy_to_host(pinned, s); b.copy_to_device(pinned, s); s.synchronize(); assert b[7] == 1",
    "a.copy_to_device(pinned, s); "
    + WRITE
    + "a.copy_to_host(pinned, s); s.synchronize(); assert pinned.sum() == 8",
    "a.copy_to_device(pageable, s); pageable[:] = 5; s.synchronize(); assert a[0] == 0",
    "a[:4].copy_to_host(pinned[:4], s); pinned[4:] = 1; assert pinned[5] == 1; s.synchronize()",
    "fill[1, 8](managed, 2); view = np.asarray(managed); cuda.synchronize(); assert view[0] == 2",
    "fill[1, 4](managed, 2); np.array(managed[4:]); cuda.synchronize()",
    "copy[1, 8](managed, b); np.array(managed); cuda.synchronize()",
    "fill[1, 8](managed, 2); cuda.synchronize(); assert managed[0] == 2",
    WRITE + "a.copy_to_host(pinned, s); seen = []; "
    "s.add_callback(lambda *_: seen.append(pinned[0])); s.synchronize(); assert seen == [1]",
]
RACING = [
    "a.copy_to_host(pinned, cuda.default_stream()); pinned[0]",
    WRITE + READ,
    READ + "; " + WRITE,
    WRITE + "fill[1, 8, t](a, 2)",
    "e.record(s); " + WRITE + "e.wait(t); " + READ,
    WRITE + "e.wait(t); e.record(s); " + READ,
    WRITE + "u.synchronize(); " + READ,
    WRITE + "a.copy_to_host(stream=t)",
    "a.copy_to_device(pinned, s); " + READ,
    "bump[1, 8, s](a); " + READ,
    WRITE + "a.copy_to_host(pinned, s); pinned[0]; s.synchronize()",
    WRITE + "a.copy_to_host(pinned, s); pinned.sum(); s.synchronize()",
    WRITE + "a.copy_to_host(pinned, s); np.array(pinned)",
    "a.copy_to_device(pinned, s); pinned[:] = 1; s.synchronize()",
    "with cuda.pinned(pageable): a.copy_to_device(pageable, s); pageable[3] = 1; s.synchronize()",
    "fill[1, 8](managed, 2); managed[0]; cuda.synchronize()",
    "fill[1, 8](managed, 2); np.array(managed); cuda.synchronize()",
    "fill[1, 8](managed, 2); np.asarray(managed).mean(); cuda.synchronize()",
    "fill[1, 8](managed, 2); np.asarray(managed, np.float32); cuda.synchronize()",
    "fill[1, 8](managed, 2); managed.argmax(); cuda.synchronize()",
    "view = np.asarray(managed); fill[1, 8](managed, 2); view[3]; cuda.synchronize()",
    "a.copy_to_host(pinned, s); np.array(pinned); s.synchronize()",
    "with cuda.pinned(pageable): a.copy_to_host(pageable, s); np.array(pageable)",
    "copy[1, 8](managed, b); managed += 1; cuda.synchronize()",
]


def run(program):
    return recorded(lambda: define(SETUP + program, **KERNELS))


@pytest.mark.parametrize("program", ORDERED)
def test_ordered(program):
    assert kinds(run(program)) == []


@pytest.mark.parametrize("program", RACING)
def test_racing(program):
    assert kinds(run(program)) == ["race"]


def test_an_asynchronous_copy_arrives_only_at_synchronisation():
    run(
        WRITE + "a.copy_to_host(pinned, s); assert np.array(pinned)[0] == 0; "
        "s.synchronize(); assert pinned[0] == 1"
    )


def overlap(first, second):
    return min(first.end, second.end) > max(first.start, second.start)


@pytest.mark.parametrize(
    ("make", "directions", "overlaps"),
    [
        (cuda.pinned_array, "in out", True),
        (cuda.pinned_array, "in in", False),
        (np.zeros, "in out", False),
    ],
)
def test_one_copy_engine_each_way_and_pageable_copies_block(make, directions, overlaps):
    def work():
        for direction in directions.split():
            device = cuda.device_array(10**6)
            (device.copy_to_device if direction == "in" else device.copy_to_host)(
                make(10**6), cuda.stream()
            )

    assert overlap(*recorded(work).timeline) == overlaps


@pytest.mark.parametrize(("own_streams", "overlaps"), [(True, True), (False, False)])
def test_small_kernels_share_the_gpu_unless_the_default_stream_is_between(own_streams, overlaps):
    busy = kernel_of("x = 0.0\nfor k in range(8000): x = x * 0.5 + 1\na[i] = x", "a")

    def work():
        busy[1, 1, cuda.stream()](cuda.device_array(1))
        busy[1, 1, cuda.stream() if own_streams else 0](cuda.device_array(1))

    assert overlap(*recorded(work, is_timed=True).timeline) == overlaps


def test_events_give_the_modelled_time_once_they_have_happened():
    start, stop, stream = cuda.event(), cuda.event(), cuda.stream()
    host = cuda.pinned_array(52 * 10**6, np.uint8)
    start.record(stream)
    cuda.to_device(host, stream)
    stop.record(stream)
    with pytest.raises(RuntimeError, match="synchronize"):
        start.elapsed_time(stop)
    stop.synchronize()
    assert cuda.event_elapsed_time(start, stop) == pytest.approx(1, rel=0.05)
