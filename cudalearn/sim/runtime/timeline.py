"""A modelled clock for streams. Its times are estimates for an H100, never measurements."""

from dataclasses import dataclass
from typing import Literal

from cudalearn.sim.allocation import Place
from cudalearn.sim.estimates import LaunchEstimate
from cudalearn.sim.gpus import SIMULATED
from cudalearn.sim.timing import hardware

Activity = Literal["kernel", "to device", "to host", "on device", "callback", "host"]

LAUNCH_CALL_SECONDS = 25e-6
COPY_CALL_SECONDS = 10e-6
PINNED_BYTES_PER_SECOND = hardware.HOST_LINK_BYTES_PER_SECOND
PAGEABLE_BYTES_PER_SECOND = 8e9
DEVICE_BYTES_PER_SECOND = hardware.measured("device memory's bytes, copying") * SIMULATED.clock_hz
START_SECONDS = hardware.measured("between kernels") / SIMULATED.clock_hz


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
    uses_host_memory: bool = False
    """Whether a kernel is given mapped or managed memory."""


def kernel_cost(estimate: LaunchEstimate | None) -> tuple[float, float]:
    """How long a launch takes alone, and the share of the GPU's block slots that it holds."""
    return (START_SECONDS, 1.0) if estimate is None else (estimate.seconds, estimate.share_of_gpu)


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
