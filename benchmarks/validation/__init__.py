"""Everyday kernels that test `estimate`, each set with a record of a GPU's times.

`tuned_on` was timed on an H100. `untuned` was timed on an H200, whose constants are in h200.json.
Once the model has been changed because of a kernel's time, that kernel belongs in `tuned_on`.
"""

from pathlib import Path

from benchmarks.validation import computing, discrete, images, irregular, numerics, streaming

SETS = {"tuned_on": (streaming, computing, irregular), "untuned": (images, numerics, discrete)}


def record_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")
