from collections.abc import Iterator

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Trial
from cudalearn.chapters import streams as chapter
from cudalearn.chapters.streams.experiment_parts import BLOCK, FEW, fresh, off_device, raised_by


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
        (a,) = fresh(1, BLOCK)
        yield Trial(label, run, raised_by(added, a), timer=FEW)


EXPERIMENTS = [
    off_device("host_overlap", "A kernel, and NumPy on the host", _host_overlap, 4 * 10**6, 9)
]
