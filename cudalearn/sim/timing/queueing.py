"""How long a block stays on its SM, among others that need the same parts of the GPU.

Alone, it lives as long as its slowest warp. In company, each request for a part also queues, for a
time that grows as u / (1 - u) with the share u of the time for which that part is busy. The more
slowly blocks finish, the less busy the parts are, so one lifetime fits them all.
"""

from typing import NamedTuple

from cudalearn.sim.gpus import SIMULATED

_STEPS = 40


class Queue(NamedTuple):
    cycles: float
    """For which one block keeps the part busy."""
    is_of_the_gpu: bool
    """Whether all SMs share it."""
    wait: float
    """What a block loses in the queue when u / (1 - u) is 1."""
    customers: float
    """Of each block. Nothing queues behind itself."""


def lifetime(alone: float, queues: list[Queue], on_the_sm: int, on_the_gpu: int) -> float:
    loads = []
    for queue in queues:
        blocks = on_the_gpu if queue.is_of_the_gpu else on_the_sm
        others = max(1 - 1 / (blocks * queue.customers), 0)
        loads.append((blocks * queue.cycles, others, queue.wait))

    def needed(life: float) -> float:
        shares = ((busy / life * others, wait) for busy, others, wait in loads)
        return alone + sum(wait * share / (1 - share) for share, wait in shares)

    low = max(alone, *(busy for busy, _, _ in loads))
    high = max(low, needed(low))
    for _ in range(_STEPS):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if needed(middle) > middle else (low, middle)
    return high


def in_waves(alone: float, queues: list[Queue], blocks: int, per_sm: int) -> tuple[float, float]:
    """The cycles that the blocks take, and those that they would if the GPU were always full."""
    wave = per_sm * SIMULATED.sms
    whole, rest = divmod(blocks, wave)
    when_full = lifetime(alone, queues, per_sm, wave)
    tail = lifetime(alone, queues, -(-rest // SIMULATED.sms), rest) if rest else 0
    return whole * when_full + tail, blocks / wave * when_full
