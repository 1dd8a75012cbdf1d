"""How many blocks of a kernel fit on one SM, and which resource runs out first."""

from dataclasses import dataclass
from functools import lru_cache

from cudalearn.sim.gpus import MAX_THREADS_PER_BLOCK, REGISTERS_PER_SM, WARP_SIZE, Gpu

_REGISTER_FILES = 4
_REGISTER_UNIT = 256
_MAX_REGISTERS = 255


@dataclass(frozen=True)
class Occupancy:
    gpu: Gpu
    threads: int
    registers: int
    shared_bytes: int
    blocks_allowed_by: dict[str, int]

    @property
    def blocks(self) -> int:
        """Blocks resident on one SM."""
        return min(self.blocks_allowed_by.values())

    @property
    def warps(self) -> int:
        return self.blocks * _units(self.threads, WARP_SIZE)

    @property
    def fraction(self) -> float:
        return self.warps * WARP_SIZE / self.gpu.threads_per_sm

    @property
    def limited_by(self) -> list[str]:
        return [name for name, blocks in self.blocks_allowed_by.items() if blocks == self.blocks]

    def __repr__(self) -> str:
        return (
            f"{self.gpu.name}, blocks of {self.threads} threads, {self.registers} registers a "
            f"thread, {self.shared_bytes:,} bytes of shared memory a block:\n"
            f"{self.blocks} blocks and {self.warps} warps on each SM, occupancy "
            f"{self.fraction:.0%}, limited by {' and '.join(self.limited_by)}"
        )


def _units(amount: int, unit: int) -> int:
    return -(-amount // unit)


def calculate(gpu: Gpu, threads: int, registers: int, shared_bytes: int = 0) -> Occupancy:
    if not 1 <= threads <= MAX_THREADS_PER_BLOCK:
        raise ValueError(f"A block has 1 to {MAX_THREADS_PER_BLOCK} threads, not {threads}.")
    if not 1 <= registers <= _MAX_REGISTERS:
        raise ValueError(f"A thread has 1 to {_MAX_REGISTERS} registers, not {registers}.")
    if shared_bytes < 0:
        raise ValueError(f"Shared memory cannot be {shared_bytes} bytes.")
    warps = _units(threads, WARP_SIZE)
    warp_registers = _units(registers * WARP_SIZE, _REGISTER_UNIT) * _REGISTER_UNIT
    warps_per_file = REGISTERS_PER_SM // _REGISTER_FILES // warp_registers
    allowed = {
        "threads": gpu.threads_per_sm // WARP_SIZE // warps,
        "blocks": gpu.blocks_per_sm,
        "registers": warps_per_file * _REGISTER_FILES // warps,
    }
    if shared := _units(shared_bytes + gpu.shared_reserved, gpu.shared_unit) * gpu.shared_unit:
        allowed["shared memory"] = gpu.shared_bytes_per_sm // shared
    return Occupancy(gpu, threads, registers, shared_bytes, allowed)


@lru_cache(256)
def resident_blocks(gpu: Gpu, threads: int, shared_bytes: int) -> int:
    """The most blocks that the whole GPU holds at once, if registers are no limit."""
    return gpu.sms * calculate(gpu, threads, 1, shared_bytes).blocks
