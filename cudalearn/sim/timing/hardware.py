"""The H100 in numbers: what `benchmarks/calibration` measured, in cycles of an SM's clock."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

SCHEDULERS = 4
L1_AND_SHARED_BYTES = 256 * 1024
LINE_BYTES = 128
ATOM_BYTES = 64
"""What device memory reads at the least."""
HOST_LINK_BYTES_PER_SECOND = 52e9


@cache
def constants() -> dict[str, Any]:
    record = files(__package__).joinpath("h100.json").read_text(encoding="utf-8")
    return json.loads(record)["constants"]


def measured(name: str) -> Any:
    return constants()[name]


def is_measured(name: str) -> bool:
    return name in constants()
