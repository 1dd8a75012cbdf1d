from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Trial
from cudalearn.chapters import streams as chapter
from cudalearn.chapters.streams.experiment_parts import BLOCK, FEW, fresh, off_device, raised_by


def _graphs(count: int) -> Iterator[Trial]:
    stream = cuda.stream()

    def issue(a: Any, launches: int) -> None:
        for _ in range(launches):
            chapter.launch(chapter.busy, a, 1, stream)

    def replay_often(replay: Callable[[], None], times: int) -> None:
        for _ in range(times):
            replay()

    (a,) = fresh(1, BLOCK)
    yield Trial("launched one by one", partial(issue, a, count), raised_by(count, a), timer=FEW)
    for length in (10, count):
        (a,) = fresh(1, BLOCK)
        replay = chapter.capture(stream, partial(issue, a, length))
        run = partial(replay_often, replay, count // length)
        yield Trial(f"replays of a graph of {length}", run, raised_by(count, a), timer=FEW)
    (a,) = fresh(1, BLOCK)

    def capture_and_replay() -> None:
        chapter.capture(stream, partial(issue, a, count))()

    yield Trial("captured, then replayed once", capture_and_replay, raised_by(count, a), timer=FEW)


EXPERIMENTS = [off_device("graphs", "A thousand tiny kernels", _graphs, 1000, 20)]
