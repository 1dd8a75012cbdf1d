import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial
from cudalearn.chapters import streams as chapter

_BLOCK = 256
_FEW = partial(timing.by_host, samples=7)


def _counting(size: int) -> np.ndarray:
    """Whole numbers, to which float32 adds 1 exactly."""
    return (np.arange(size, dtype=np.int32) % 1009).astype(np.float32)


def _fresh(count: int, size: int) -> list[Any]:
    arrays = [cuda.to_device(_counting(size)) for _ in range(count)]
    cuda.synchronize()
    return arrays


def _raised_by(amount: int, *arrays: Any) -> Callable[[], None]:
    def verify() -> None:
        for a in arrays:
            if not np.array_equal(np.asarray(a), _counting(a.size) + np.float32(amount)):
                raise ValueError("A kernel gave a wrong result, so it was not timed.")

    return verify


def _streams(count: int, non_blocking: bool = False) -> list[Any]:
    return [chapter.new_stream(non_blocking=non_blocking) for _ in range(count)]


def _after(prepare: Callable[[], Any], run: Callable[[], Any]) -> list[float]:
    """How long the host spends in `run`, each time straight after `prepare`."""
    samples = []
    for _ in range(7):
        prepare()
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
        cuda.synchronize()
    return samples


def _busy_kernels(amount: int) -> Iterator[Trial]:
    for kernel, added in ((chapter.busy, amount), (chapter.busy_in_vain, 0)):
        (a,) = _fresh(1, _BLOCK)
        run = partial(chapter.launch, kernel, a, amount)
        yield Trial(kernel.__name__, run, _raised_by(added, a))


def _hidden_waits(amount: int) -> Iterator[Trial]:
    slow, other = _streams(2)
    (small,), pageable, pinned = (
        _fresh(1, _BLOCK),
        _counting(_BLOCK),
        cuda.pinned_array(_BLOCK, "f4"),
    )
    kept: list[Any] = []
    (tiny,) = _fresh(1, _BLOCK)

    def free() -> None:
        cuda.device_array(2**20)
        cuda.current_context().memory_manager.deallocations.clear()

    calls: dict[str, Callable[[], Any]] = {
        "a launch in the default stream": partial(chapter.launch, chapter.busy, tiny, 1),
        "copy_to_host: pinned, same stream": partial(small.copy_to_host, pinned, slow),
        "copy_to_host: pageable, same stream": partial(small.copy_to_host, pageable, slow),
        "copy_to_host: pageable, other stream": partial(small.copy_to_host, pageable, other),
        "copy_to_host: pinned, no stream": partial(small.copy_to_host, pinned),
        "cuda.device_array": lambda: kept.append(cuda.device_array(2**20)),
        "cuda.pinned_array": lambda: kept.append(cuda.pinned_array(2**20)),
        "freeing a device array": free,
        "cuda.synchronize": cuda.synchronize,
    }
    for label, call in calls.items():
        (a,) = _fresh(1, _BLOCK)
        start = partial(chapter.launch, chapter.busy, a, amount, slow)
        start()
        yield Trial(label, call, _raised_by(amount, a), timer=partial(_after, start))


def _priorities(size: int) -> Iterator[Trial]:
    ordinary, amount = chapter.new_stream(), 10_000
    for label, stream in (
        ("in the same stream", ordinary),
        ("in another stream", chapter.new_stream()),
        ("in a stream of priority -1", chapter.new_stream(priority=-1)),
    ):
        (large,), (small,) = _fresh(1, size), _fresh(1, _BLOCK)

        def urgent(small: Any = small, stream: Any = stream) -> None:
            chapter.launch(chapter.busy, small, 1, stream)
            stream.synchronize()

        start = partial(chapter.launch, chapter.busy, large, amount, ordinary)
        yield Trial(label, urgent, _raised_by(1, small), timer=partial(_after, start))


def _issued(label: str, order: Any, streams: list[Any], size: int, amount: int) -> Trial:
    arrays = _fresh(len(streams), size)
    run = partial(order, chapter.busy, arrays, amount, streams)
    return Trial(label, run, _raised_by(4 * amount, *arrays), timer=_FEW)


def _concurrent_kernels(amount: int) -> Iterator[Trial]:
    four, free = _streams(4), _streams(4, non_blocking=True)
    for label, order, streams in (
        ("one stream", chapter.depth_first, four[:1] * 4),
        ("four streams, depth first", chapter.depth_first, four),
        ("four streams, breadth first", chapter.breadth_first, four),
        ("four streams, four host threads", chapter.from_threads, four),
        ("default stream in between", chapter.with_default_between, four),
        ("the same, the others non-blocking", chapter.with_default_between, free),
    ):
        yield _issued(label, order, streams, _BLOCK, amount)


def _crowded_kernels(amount: int) -> Iterator[Trial]:
    four = _streams(4)
    for blocks in (1, 32, 128, 1024):
        for name, streams in (("one stream", four[:1] * 4), ("four streams", four)):
            label = f"{blocks}-block kernels, {name}"
            yield _issued(label, chapter.breadth_first, streams, blocks * _BLOCK, amount)


def _print_both_orders(amount: int) -> None:
    found, streams = {}, _streams(16)
    for name, order in (("depth", chapter.depth_first), ("breadth", chapter.breadth_first)):
        trial = _issued(name, order, streams, _BLOCK, amount)
        trial.run()
        cuda.synchronize()
        trial.verify()
        found[name] = trial.timer(trial.run)
    print(json.dumps(found))


def _work_queues(amount: int) -> Iterator[Trial]:
    # The driver reads the variable once, so each setting needs a process, which checks and times.
    name = _print_both_orders.__name__
    command = [sys.executable, "-c", f"from {__name__} import {name}; {name}({amount})"]
    for queues in (1, 8, 32):
        settings = os.environ | {"CUDA_DEVICE_MAX_CONNECTIONS": str(queues)}
        done = subprocess.run(command, env=settings, stdout=subprocess.PIPE, text=True, check=False)
        done.check_returncode()
        for order, samples in json.loads(done.stdout.splitlines()[-1]).items():
            label = f"{queues} work queue{'s' * (queues > 1)}, {order} first"
            yield Trial(label, samples.copy, done.check_returncode, timer=lambda run: run())


def _amount_for(size: int) -> int:
    """At full size, enough for the kernel to take about as long as the two copies together."""
    return 1 + size // 2**17


def _same(a: Any, expected: np.ndarray) -> None:
    if not np.array_equal(np.asarray(a), expected):
        raise ValueError("A kernel gave a wrong result, so it was not timed.")


def _piped(
    label: str, order: Any, arrays: tuple[Any, Any], count: int, values: tuple[Any, Any]
) -> Trial:
    host, device = arrays
    host[:], after = values
    run = partial(order, chapter.busy, host, device, _amount_for(host.size), _streams(count))
    return Trial(label, run, partial(_same, host, after), timer=_FEW)


def _before_and_after(size: int) -> tuple[np.ndarray, np.ndarray]:
    before = np.resize(_counting(1009), size)
    return before, before + np.float32(_amount_for(size))


def _pipeline(size: int) -> Iterator[Trial]:
    host, device = cuda.pinned_array(size, np.float32), cuda.device_array(size, np.float32)
    before, after = _before_and_after(size)
    host[:] = before
    kernel = partial(chapter.launch, chapter.busy, device, _amount_for(size))
    for label, step, result, expected in (
        ("the copy in alone", partial(device.copy_to_device, host), device, before),
        ("the copy out alone", partial(device.copy_to_host, host), host, before),
        ("the kernel alone", kernel, device, after),
    ):
        yield Trial(label, step, partial(_same, result, expected))
    for count in (1, 2, 4, 8, 16):
        label = f"{count} stream{'s' * (count > 1)}"
        yield _piped(label, chapter.pipeline, (host, device), count, (before, after))


def _pipeline_orders(size: int) -> Iterator[Trial]:
    device, values = cuda.device_array(size, np.float32), _before_and_after(size)
    for memory, allocate in (("pinned", cuda.pinned_array), ("pageable", np.empty)):
        host = allocate(size, np.float32)
        for label, order, count in (
            ("1 stream", chapter.pipeline, 1),
            ("8 streams, depth first", chapter.pipeline, 8),
            ("8 streams, breadth first", chapter.pipeline_breadth_first, 8),
        ):
            yield _piped(f"{memory}, {label}", order, (host, device), count, values)


def _host_overlap(amount: int) -> Iterator[Trial]:
    stream, angles = cuda.stream(), np.linspace(0, 1, max(1, amount // 4))
    sines = np.empty_like(angles)

    def on_host() -> None:
        np.sin(angles, out=sines)

    def on_gpu() -> None:
        chapter.launch(chapter.busy, a, amount, stream)

    def in_turn() -> None:
        on_gpu()
        stream.synchronize()
        on_host()

    def together() -> None:
        on_gpu()
        on_host()
        stream.synchronize()

    for label, run, added in (
        ("the kernel alone", on_gpu, amount),
        ("NumPy alone", on_host, 0),
        ("launch, wait, NumPy", in_turn, amount),
        ("launch, NumPy, wait", together, amount),
    ):
        (a,) = _fresh(1, _BLOCK)
        yield Trial(label, run, _raised_by(added, a), timer=_FEW)


def _graphs(count: int) -> Iterator[Trial]:
    stream = cuda.stream()

    def issue(a: Any, launches: int) -> None:
        for _ in range(launches):
            chapter.launch(chapter.busy, a, 1, stream)

    def replay_often(replay: Callable[[], None], times: int) -> None:
        for _ in range(times):
            replay()

    (a,) = _fresh(1, _BLOCK)
    yield Trial("launched one by one", partial(issue, a, count), _raised_by(count, a), timer=_FEW)
    for length in (10, count):
        (a,) = _fresh(1, _BLOCK)
        replay = chapter.capture(stream, partial(issue, a, length))
        run = partial(replay_often, replay, count // length)
        yield Trial(f"replays of a graph of {length}", run, _raised_by(count, a), timer=_FEW)
    (a,) = _fresh(1, _BLOCK)

    def capture_and_replay() -> None:
        chapter.capture(stream, partial(issue, a, count))()

    yield Trial(
        "captured, then replayed once", capture_and_replay, _raised_by(count, a), timer=_FEW
    )


_experiment = partial(Experiment, in_device_memory=False)
EXPERIMENTS = [
    _experiment(
        "busy_kernels", "A million additions by each of 256 threads", _busy_kernels, 10**6, 9
    ),
    _experiment(
        "hidden_waits",
        "How long the host spends in one call, while a long kernel runs in a stream",
        _hidden_waits,
        4 * 10**6,
        None,
    ),
    _experiment(
        "priorities",
        "The wait for a tiny kernel that is launched just after one of 65,536 blocks",
        _priorities,
        2**24,
        300,
    ),
    _experiment(
        "concurrent_kernels", "Sixteen kernels of one block each", _concurrent_kernels, 500_000, 3
    ),
    _experiment("crowded_kernels", "Sixteen kernels, ever larger", _crowded_kernels, 50_000, None),
    _experiment(
        "work_queues",
        "Sixteen streams, each with four one-block kernels",
        _work_queues,
        10**6,
        None,
    ),
    _experiment(
        "pipeline", "Copy in, kernel and copy out of 256 MiB, pinned", _pipeline, 2**26, 33001
    ),
    _experiment(
        "pipeline_orders", "The same 256 MiB, in both orders", _pipeline_orders, 2**26, 33001
    ),
    _experiment("host_overlap", "A kernel, and NumPy on the host", _host_overlap, 4 * 10**6, 9),
    _experiment("graphs", "A thousand tiny kernels", _graphs, 1000, 20),
]
