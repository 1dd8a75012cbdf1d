"""Lends the simulator the real compiler's count of a kernel's registers, where it is installed."""

import pickle
import subprocess
import sys
import warnings
from typing import Any

from numba import cloudpickle

from cudalearn.backend import probing, real_compiler
from cudalearn.sim import front_door
from cudalearn.sim.gpus import SIMULATED

_MOST_SECONDS = 120


def _count(kernel: Any, parameters: tuple[Any, ...]) -> int | None:
    if not probing.installed_version("numba-cuda") or probing.numpy_obstacle():
        return None
    try:
        if real_compiler.is_installed():
            with warnings.catch_warnings(action="ignore"):
                return real_compiler.registers(kernel, parameters, SIMULATED.compute_capability)
        # The simulator has taken the place of `numba.cuda` in this process.
        job = pickle.dumps((sys.path, cloudpickle.dumps((kernel, parameters))))
        command = [sys.executable, "-m", __name__]
        done = subprocess.run(command, input=job, capture_output=True, timeout=_MOST_SECONDS)
        return int(done.stdout.split()[-1])
    except Exception:  # the count is an extra, and the toolkit may be missing or refuse the kernel
        return None


def offer() -> None:
    front_door.count_registers_with(_count)


if __name__ == "__main__":
    sys.path[:], _job = pickle.load(sys.stdin.buffer)
    print(_count(*pickle.loads(_job)))
