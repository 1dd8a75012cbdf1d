"""The modelled clock: against the H100's record, and on cases whose answer is known."""

import numpy as np
import pytest

from cudalearn import cuda, explain
from cudalearn.bench import recording
from cudalearn.chapters import streams as chapter
from cudalearn.sim.runtime import timeline
from cudalearn.sim.runtime.queues import Queue, Queues


def modelled_pipeline(size, kernel_seconds, count):
    """`chapter.pipeline` on the model alone, as its arrays are too large to simulate quickly."""
    queues = Queues()
    copy = timeline.START_SECONDS + size / count / timeline.PINNED_BYTES_PER_SECOND
    for number in range(count):
        queue = Queue(f"stream {number}")
        for activity, call, seconds in (
            ("to device", timeline.COPY_CALL_SECONDS, copy),
            ("kernel", timeline.LAUNCH_CALL_SECONDS, kernel_seconds / count),
            ("to host", timeline.COPY_CALL_SECONDS, copy),
        ):
            queues.host_time += call
            queues.begin(queue)
            queues.occupy(queue, activity, "", seconds)
    return queues.end_of_all().time


@pytest.mark.parametrize("count", [1, 2, 4, 8, 16])
def test_pipeline_is_within_a_tenth_of_the_h100(count):
    experiment = recording.find("pipeline")
    record = recording.shipped(experiment)
    modelled = modelled_pipeline(4 * experiment.size, record["the kernel alone"].seconds, count)
    measured = record[f"{count} stream{'s' * (count > 1)}"].seconds
    assert "H100" in record.gpu
    assert modelled == pytest.approx(measured, rel=0.1)


@pytest.mark.parametrize("count", [1, 4])
def test_explain_uses_that_model(count, monkeypatch):
    size, kernel_seconds = 2**16, 40e-6
    monkeypatch.setattr(timeline, "kernel_cost", lambda _: (kernel_seconds / count, 1))

    def program():
        host, device = cuda.pinned_array(size, np.float32), cuda.device_array(size, np.float32)
        chapter.pipeline(chapter.nap, host, device, 1, [cuda.stream() for _ in range(count)])

    end = max(span.end for span in explain(program)().timeline)
    assert end == pytest.approx(modelled_pipeline(4 * size, kernel_seconds, count))


def test_a_sleep_lengthens_a_kernel():
    def seconds(microseconds):
        a = cuda.to_device(np.zeros(100, np.float32))
        (span,) = explain(chapter.nap)[2, 64](a, microseconds).timeline
        return span.end - span.start

    assert seconds(700) - seconds(0) == pytest.approx(700e-6, rel=1e-3)


def test_a_copy_that_is_ready_overtakes_one_that_is_not():
    engines = timeline.Engines()
    assert engines.place("to host", ready=5, seconds=1, share=1) == 5
    assert engines.place("to host", ready=0, seconds=2, share=1) == 0
    assert engines.place("to host", ready=1, seconds=4, share=1) == 6
    assert engines.place("to device", ready=1, seconds=4, share=1) == 1
