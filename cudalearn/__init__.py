"""Learn CUDA in Python notebooks, with or without a GPU."""

import importlib
from typing import Any

__all__ = [
    "KernelError",
    "NoEstimateError",
    "check",
    "compare",
    "cuda",
    "doctor",
    "estimate",
    "exercise",
    "explain",
    "hint",
    "limits",
    "measure",
    "occupancy",
    "progress",
    "show",
    "solution",
    "transcript",
]

# Each is imported on first use, so that `import cudalearn` does not wait for Numba.
_HOMES = {
    "KernelError": "sim.findings",
    "limits": "sim.limits",
    "cuda": "backend",
    "doctor": "backend.diagnosis",
    "show": "pictures",
    "measure": "bench",
    "compare": "bench.comparing",
    "estimate": "explaining.estimating",
    "NoEstimateError": "sim.estimates",
    "transcript": "bench.transcripts",
    **dict.fromkeys(("explain", "occupancy"), "explaining"),
    **dict.fromkeys(("check", "exercise", "hint", "progress", "solution"), "exercises"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cudalearn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"cudalearn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
