import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Trial
from cudalearn.chapters import streams as chapter
from cudalearn.chapters.streams.experiment_parts import (
    BLOCK,
    FEW,
    fresh,
    new_streams,
    off_device,
    raised_by,
)


def _busy_kernels(amount: int) -> Iterator[Trial]:
    for kernel, added in ((chapter.busy, amount), (chapter.busy_in_vain, 0)):
        (a,) = fresh(1, BLOCK)
        run = partial(chapter.launch, kernel, a, amount)
        yield Trial(kernel.__name__, run, raised_by(added, a))


def _issued(label: str, order: Any, streams: list[Any], size: int, amount: int) -> Trial:
    arrays = fresh(len(streams), size)
    run = partial(order, chapter.busy, arrays, amount, streams)
    return Trial(label, run, raised_by(4 * amount, *arrays), timer=FEW)


def _concurrent_kernels(amount: int) -> Iterator[Trial]:
    four, free = new_streams(4), new_streams(4, non_blocking=True)
    for label, order, streams in (
        ("one stream", chapter.depth_first, four[:1] * 4),
        ("four streams, depth first", chapter.depth_first, four),
        ("four streams, breadth first", chapter.breadth_first, four),
        ("four streams, four host threads", chapter.from_threads, four),
        ("default stream in between", chapter.with_default_between, four),
        ("the same, the others non-blocking", chapter.with_default_between, free),
    ):
        yield _issued(label, order, streams, BLOCK, amount)


def _crowded_kernels(amount: int) -> Iterator[Trial]:
    four = new_streams(4)
    for blocks in (1, 32, 128, 1024):
        for name, streams in (("one stream", four[:1] * 4), ("four streams", four)):
            label = f"{blocks}-block kernels, {name}"
            yield _issued(label, chapter.breadth_first, streams, blocks * BLOCK, amount)


def _print_both_orders(amount: int) -> None:
    found, streams = {}, new_streams(16)
    for name, order in (("depth", chapter.depth_first), ("breadth", chapter.breadth_first)):
        trial = _issued(name, order, streams, BLOCK, amount)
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


EXPERIMENTS = [
    off_device(
        "busy_kernels", "A million additions by each of 256 threads", _busy_kernels, 10**6, 9
    ),
    off_device(
        "concurrent_kernels", "Sixteen kernels of one block each", _concurrent_kernels, 500_000, 3
    ),
    off_device("crowded_kernels", "Sixteen kernels, ever larger", _crowded_kernels, 50_000, None),
    off_device(
        "work_queues",
        "Sixteen streams, each with four one-block kernels",
        _work_queues,
        10**6,
        None,
    ),
]
