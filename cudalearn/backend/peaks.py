"""The most that a GPU can do, from the figures that it reports."""

from typing import Any


def cores_per_sm(compute_capability: tuple[int, int]) -> int:
    """float32 cores. The driver does not report them, so every program carries a table."""
    return 64 if compute_capability in ((6, 0), (7, 0), (7, 2), (7, 5), (8, 0)) else 128


def peak_flops(device: Any) -> float:
    """Each core can start a multiply-add, which is two flops, on every cycle."""
    cores = device.MULTIPROCESSOR_COUNT * cores_per_sm(device.compute_capability)
    return float(2 * cores * device.CLOCK_RATE * 1000)  # the clock is given in kHz


def peak_bandwidth(device: Any) -> float:
    """Bytes a second. Each wire of the memory bus carries two bits on every cycle."""
    return float(2 * device.MEMORY_CLOCK_RATE * 1000 * device.GLOBAL_MEMORY_BUS_WIDTH / 8)
