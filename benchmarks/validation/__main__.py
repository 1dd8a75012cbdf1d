"""Time a set on a GPU, and write its record: `python -m benchmarks.validation untuned`."""

import sys
from functools import partial

from benchmarks.validation import SETS, record_of
from cudalearn.bench import recording, timing
from cudalearn.bench.measurement import Row


def main(name: str) -> None:
    rows = [
        Row.of(label, timing.without_the_host(partial(kernel[grid, block], *arguments)))
        for part in SETS[name]
        for label, kernel, grid, block, arguments in part.launches()
    ]
    record = recording.stamped(name, "Kernels that test `estimate`", rows, "")
    record_of(name).write_text(record.to_json(), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
