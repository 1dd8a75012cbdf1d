"""Measure the constants of `estimate` on an H100: `python -m benchmarks.calibration FILE`.

The record that cudalearn uses is cudalearn/sim/timing/h100.json.
"""

import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.calibration import arithmetic, atomics, memory, scheduling
from cudalearn.bench.recording import stamped


def rounded(value: Any) -> Any:
    return [rounded(x) for x in value] if isinstance(value, list) else float(f"{value:.4g}")


def main(path: str) -> None:
    lines = []
    for part in (scheduling, memory, atomics, arithmetic):
        for name, value in part.constants():
            lines.append(f"  {json.dumps(name)}: {rounded(value)}")
            print(lines[-1], flush=True)
    stamp = stamped("", "", [], "")
    origin = json.dumps({"gpu": stamp.gpu, "date": stamp.date, "versions": stamp.versions})
    constants = ",\n".join(lines)
    Path(path).write_text(f'{{\n "origin": {origin},\n "constants": {{\n{constants}\n }}\n}}\n')


if __name__ == "__main__":
    main(*sys.argv[1:])
