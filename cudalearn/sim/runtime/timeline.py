"""A modelled clock for streams. Its times are estimates for an H100, never measurements."""

from dataclasses import dataclass
from math import ceil, prod
from typing import Literal

from cudalearn.sim.allocation import Place
from cudalearn.sim.gpus import SECTOR_BYTES, SIMULATED
from cudalearn.sim.occupancy import resident_blocks
from cudalearn.sim.records import LaunchRecord

Activity = Literal["kernel", "to device", "to host", "on device", "callback", "host"]

LAUNCH_CALL_SECONDS = 25e-6
COPY_CALL_SECONDS = 10e-6
PINNED_BYTES_PER_SECOND = 52e9
PAGEABLE_BYTES_PER_SECOND = 8e9
DEVICE_BYTES_PER_SECOND = 0.9 * SIMULATED.bytes_per_second
START_SECONDS = 2e-6
_SCHEDULERS_PER_SM = 4
_CYCLES_PER_INSTRUCTION = 4


@dataclass(frozen=True)
class Span:
    """Something that a stream did, in modelled seconds."""

    activity: Activity
    label: str
    stream: str
    start: float
    end: float
    issued: float = 0.0
    """When the host asked for it."""
    pageable: bool = False
    waits_before: int = 0
    """How often the host had waited for the GPU by then."""
    size: int = 0
    """The bytes of a copy."""
    source: Place | None = None
    target: Place | None = None
    """Where a copy starts in each memory. Pageable memory has no place."""


def kernel_cost(record: LaunchRecord) -> tuple[float, float]:
    """How long a launch takes alone, and the share of the GPU's block slots that it holds."""
    gpu, counters, blocks = SIMULATED, record.counters, prod(record.grid)
    slots = resident_blocks(gpu, prod(record.block), record.shared_bytes)
    cycles_per_second = min(blocks, gpu.sms) * gpu.clock_hz
    flops = counters["flops_float32"] + counters["flops_float64"] * gpu.float32_per_float64
    wavefronts = counters["shared_load_wavefronts"] + counters["shared_store_wavefronts"]
    warps = blocks * ceil(prod(record.block) / 32)
    one_warp = counters["warp_instructions"] / warps * _CYCLES_PER_INSTRUCTION / gpu.clock_hz
    sectors = counters["global_load_sectors"] + counters["global_store_sectors"]
    bounds = (
        sectors * SECTOR_BYTES / DEVICE_BYTES_PER_SECOND,
        flops / (2 * gpu.cores_per_sm) / cycles_per_second,
        counters["warp_instructions"] / _SCHEDULERS_PER_SM / cycles_per_second,
        wavefronts / cycles_per_second,
        one_warp * ceil(blocks / slots),
    )
    asleep = record.slept_seconds / record.threads * max(1, blocks / slots)
    return START_SECONDS + max(bounds) + asleep, min(1.0, blocks / slots)


class Engines:
    """One copy engine each way, and SMs that kernels share. Work takes the first gap it fits."""

    def __init__(self) -> None:
        self._booked: dict[Activity, list[tuple[float, float, float]]] = {
            "to device": [],
            "to host": [],
            "kernel": [],
        }

    def place(self, activity: Activity, ready: float, seconds: float, share: float) -> float:
        """Books a share of the engine, and returns the start."""
        if activity not in self._booked:
            return ready
        others = [booking for booking in self._booked[activity] if booking[1] > ready]

        if not others:
            self._booked[activity].append((ready, ready + seconds, share))
            return ready

        def fits(start: float) -> bool:
            moments = [start, *(begin for begin, _, _ in others if start < begin < start + seconds)]
            return all(
                share + sum(held for begin, end, held in others if begin <= moment < end)
                <= 1 + 1e-9
                for moment in moments
            )

        start = next(time for time in sorted({ready, *(end for _, end, _ in others)}) if fits(time))
        self._booked[activity].append((start, start + seconds, share))
        return start

    def forget_before(self, time: float) -> None:
        for bookings in self._booked.values():
            bookings[:] = [booking for booking in bookings if booking[1] > time]
