"""The simulator's speed, scaling and memory, beside Numba's own simulator in the same run.

Run `python benchmarks/simulator_speed.py`. Every check and counter is on, as always.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

WORKLOADS = str(Path(__file__).with_name("workloads.py"))
OURS = [sys.executable, "-m", "cudalearn", "run", WORKLOADS]
START_UP = """
import time
start = time.perf_counter()
import cudalearn
imported = time.perf_counter()
import numpy as np
from cudalearn.chapters.getting_started import double
ready = time.perf_counter()
double[4, 64](np.ones(256), np.ones(256))
print([imported - start, ready - imported, time.perf_counter() - ready])
"""


def output_of(*command: str, **variables: str) -> Any:
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


def main() -> None:
    peer = output_of(sys.executable, WORKLOADS, "1", NUMBA_ENABLE_CUDASIM="1")
    ours, tenfold = output_of(*OURS, "256"), output_of(*OURS, "2560")
    print(
        f"{'threads a second':<18}{'Numba':>8}{'cudalearn':>12}{'ratio':>8}   time for 10 times "
        "the threads"
    )
    for name in peer:
        growth = 10 * ours[name] / tenfold[name]
        print(
            f"{name:<18}{peer[name]:>8,.0f}{ours[name]:>12,.0f}{ours[name] / peer[name]:>8,.0f}   "
            f"{growth:.1f} times"
        )
    print(
        "geometric mean of the ratios: "
        f"{statistics.geometric_mean(ours[n] / peer[n] for n in peer):,.0f}"
    )
    peer = output_of(sys.executable, WORKLOADS, "small", NUMBA_ENABLE_CUDASIM="1")
    for name, seconds in output_of(*OURS, "small").items():
        print(
            f"{name}: Numba {peer[name]:.3f} s, ours {seconds:.4f} s, "
            f"ratio {peer[name] / seconds:.1f}"
        )
    if sys.platform == "linux":
        print(
            "peak memory of a vector add over 2^24 floats: "
            f"{output_of(*OURS, 'memory') / 2**10:,.0f} MiB"
        )
    times = output_of(sys.executable, "-c", START_UP, CUDALEARN_BACKEND="sim")
    print("import cudalearn {:.3f} s, import cuda {:.2f} s, first launch {:.2f} s".format(*times))
    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as empty:
            times = output_of(
                sys.executable, "-c", START_UP, CUDALEARN_BACKEND="sim", XDG_CACHE_HOME=empty
            )
        print(f"first launch with an empty cache {times[-1]:.2f} s")


if __name__ == "__main__":
    main()
