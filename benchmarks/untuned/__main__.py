"""Time these kernels on a GPU: `python -m benchmarks.untuned benchmarks/untuned/h100.json`."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.untuned import computing, irregular, streaming
from cudalearn.bench import recording, timing
from cudalearn.bench.measurement import Row


def main(path: str) -> None:
    rows = [
        Row.of(label, timing.without_the_host(partial(kernel[grid, block], *arguments)))
        for part in (streaming, computing, irregular)
        for label, kernel, grid, block, arguments in part.launches()
    ]
    record = recording.stamped("untuned", "Kernels that `estimate` was not tuned on", rows, "")
    Path(path).write_text(record.to_json(), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
