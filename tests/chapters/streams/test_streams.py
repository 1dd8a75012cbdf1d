"""Non-blocking streams, callbacks, graphs and polling: for real, and inside `explain`."""

import numpy as np
import pytest

from cudalearn import cuda, explain
from cudalearn.chapters import streams as chapter
from cudalearn.chapters.streams import call_back, capture, launch, nap, new_stream
from cudalearn.exercises import catalogue, checking

both_ways = pytest.mark.parametrize(
    "run", [lambda f: f(), lambda f: clean(explain(f)()).result], ids=["direct", "explained"]
)


def clean(report):
    assert report.findings == []
    return report


def kinds(report):
    return [finding.kind for finding in report.findings]


def zeros(size=40):
    a = cuda.to_device(np.zeros(size, np.float32))
    cuda.synchronize()
    return a


def kernels(report):
    return [span for span in report.timeline if span.activity == "kernel"]


@pytest.mark.parametrize("non_blocking", [False, True])
@pytest.mark.parametrize("default_first", [False, True])
def test_only_blocking_streams_take_turns_with_the_default(non_blocking, default_first):
    def program(stream, same_array):
        stream.synchronize()
        a = zeros()
        b = a if same_array else zeros()
        launch(nap, a, 500, 0 if default_first else stream)
        launch(nap, b, 500, stream if default_first else 0)

    stream = new_stream(non_blocking=non_blocking)
    first, second = kernels(clean(explain(program)(stream, False)))
    assert (second.start < first.end) == non_blocking
    assert kinds(explain(program)(stream, True)) == ["race"] * non_blocking


@pytest.mark.parametrize("wait", ["device", "event", "default stream"])
def test_what_waits_for_a_non_blocking_stream(wait):
    def program():
        stream, a, done = new_stream(non_blocking=True), zeros(), cuda.event()
        launch(nap, a, 5, stream)
        done.record(stream)
        {
            "device": cuda.synchronize,
            "event": done.wait,
            "default stream": cuda.default_stream().synchronize,
        }[wait]()
        return a.copy_to_host()

    assert kinds(explain(program)()) == ["race"] * (wait == "default stream")


@both_ways
def test_callbacks_come_in_order_and_see_the_copy_before_them(run):
    def program():
        stream, a, seen = new_stream(priority=-1), zeros(), []
        host = cuda.pinned_array(40, np.float32)
        for turn in range(3):
            launch(nap, a, 5, stream)
            a.copy_to_host(host, stream=stream)
            call_back(stream, lambda turn: seen.append((turn, float(host[0]))), turn)
        stream.synchronize()
        return seen

    assert run(program) == [(0, 5), (1, 10), (2, 15)]


def test_a_callback_may_not_call_cuda():
    with pytest.raises(RuntimeError, match="must not call CUDA"):
        explain(lambda: call_back(cuda.stream(), zeros().copy_to_host))()


@both_ways
def test_a_graph_runs_only_when_replayed_and_reads_what_is_there_then(run):
    def program():
        stream, a, host = cuda.stream(), zeros(), cuda.pinned_array(40, np.float32)

        def issue():
            a.copy_to_device(host, stream=stream)
            launch(nap, a, 3, stream)
            a.copy_to_host(host, stream=stream)

        host[:] = 1
        replay = capture(stream, issue)
        before = float(a.copy_to_host()[0])
        host[:] = 10
        replay()
        replay()
        stream.synchronize()
        return before, float(host[0])

    assert run(program) == (0, 16)


@both_ways
def test_a_failed_capture_leaves_the_stream_usable(run):
    def program():
        stream, a = cuda.stream(), zeros()
        with pytest.raises(ZeroDivisionError):
            capture(stream, lambda: launch(nap, a, 7, stream) or 1 / 0)
        launch(nap, a, 3, stream)
        return float(a.copy_to_host()[0])

    assert run(program) == 3


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda a, stream: launch(nap, a, 1), "default stream cannot be used"),
        (lambda a, stream: stream.synchronize(), "nothing can be waited for"),
        (lambda a, stream: cuda.synchronize(), "nothing can be waited for"),
        (lambda a, stream: a.copy_to_host(stream=stream), "not on ordinary NumPy arrays"),
        (lambda a, stream: capture(stream, print), "already being captured"),
    ],
)
def test_what_cannot_be_captured(mistake, message):
    def program():
        a, stream = zeros(), cuda.stream()
        capture(stream, lambda: mistake(a, stream))

    with pytest.raises(RuntimeError, match=message):
        explain(program)()


def test_explain_refuses_a_graph_from_outside_rather_than_change_its_arrays():
    a, stream = zeros(), cuda.stream()
    replay = capture(stream, lambda: launch(nap, a, 1, stream))
    with pytest.raises(RuntimeError, match="inside the function"):
        explain(lambda: replay())()


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="negative integer"):
        new_stream(priority=1)
    with pytest.raises(TypeError, match="must be a stream"):
        call_back(print, cuda.stream())
    with pytest.raises(ValueError, match="default stream"):
        capture(cuda.default_stream(), print)


@pytest.mark.parametrize("polls", [False, True])
def test_an_event_is_never_ready_by_luck(polls):
    def program():
        stream, done, host = cuda.stream(), cuda.event(), cuda.pinned_array(40, np.float32)
        zeros().copy_to_host(host, stream=stream)
        done.record(stream)
        while not done.query() and polls:
            pass
        return host[0]

    assert kinds(explain(program)()) == ["race"] * (not polls)


def test_an_event_that_was_waited_for_is_ready():
    done = cuda.event()
    done.record(cuda.stream())
    cuda.synchronize()
    assert done.query()


@both_ways
@pytest.mark.parametrize(
    "order", ["depth_first", "breadth_first", "from_threads", "with_default_between"]
)
def test_every_order_does_all_the_work(run, order):
    def program():
        arrays = [zeros(300) for _ in range(4)]
        getattr(chapter, order)(nap, arrays, 2, [cuda.stream() for _ in arrays])
        return [a.copy_to_host() for a in arrays]

    np.testing.assert_array_equal(run(program), np.full((4, 300), 8))


@both_ways
@pytest.mark.parametrize("order", [chapter.pipeline, chapter.pipeline_breadth_first])
@pytest.mark.parametrize(("size", "count"), [(1001, 3), (5, 4), (2, 8), (0, 2)])
def test_pipelines_cover_ragged_arrays(run, order, size, count):
    def program():
        whole = cuda.pinned_array(size + 1, np.float32)
        whole[:] = np.arange(size + 1)
        device = cuda.device_array(size + 1, np.float32)
        order(nap, whole[:size], device[:size], 2, [cuda.stream() for _ in range(count)])
        return whole.tolist()

    assert run(program) == [*range(2, size + 2), size]


def test_check_fails_an_answer_that_returns_mapped_memory_without_waiting():
    exercise = catalogue.find("own_stream_round_trip")
    larger = exercise.solution[0]

    def hasty(a, b):
        arrays = cuda.mapped_array((3, a.size), a.dtype)
        arrays[0], arrays[1] = a, b
        larger[4, 64, cuda.stream()](arrays[0], arrays[1], arrays[2])
        return arrays[2]

    assert checking.judge(exercise, hasty).failure.kind == "race"
