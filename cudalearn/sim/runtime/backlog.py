"""The launches of a host function that have been estimated, but not run.

They run only once their results are needed: by a copy, or by a kernel that steers by them.
"""

from cudalearn.sim.allocation import Allocation, Window
from cudalearn.sim.engine.sampling import Launch, run_unchecked
from cudalearn.sim.estimates import LaunchEstimate, NoEstimateError
from cudalearn.sim.findings import KernelError
from cudalearn.sim.timing import remembering
from cudalearn.sim.timing.analysis import steering_windows

WARP_INSTRUCTIONS = 3 * 10**8
"""About ten seconds of simulation."""
_SMALL_ENOUGH_TO_DECIDE_BY = 1024


class Backlog:
    def __init__(self, allowance: int = WARP_INSTRUCTIONS) -> None:
        self.estimates: list[LaunchEstimate] = []
        self.allowance = allowance
        """The warp instructions that it may still run."""
        self.host_has_wrong_results = False
        self._waiting: list[tuple[Launch, int]] = []
        self._unknown: dict[Allocation, str] = {}
        """What a kernel that never ran should have written, with that kernel's name."""
        self._misled_by = ""

    def _refusal(self, kernel: str, user: str) -> NoEstimateError:
        return NoEstimateError(
            f"There is no estimate: {user} depends on the results of kernel `{kernel}`, which is "
            "too large to simulate in full. Try a smaller size, or estimate each kernel by itself "
            "with its real inputs."
        )

    def catch_up(self) -> None:
        waiting, self._waiting = self._waiting, []
        for launch, work in waiting:
            used = {window.allocation for window in launch.arrays().values()}
            if work > self.allowance or used & self._unknown.keys():
                self._unknown |= dict.fromkeys(launch.written(), launch.program.name)
                continue
            self.allowance -= work
            if fault := run_unchecked(launch):
                raise KernelError(fault)

    def _catch_up_on(self, needed: set[Allocation]) -> None:
        if any(needed & launch.written() for launch, _ in self._waiting):
            self.catch_up()

    def _show_host(self, window: Window) -> None:
        if kernel := self._unknown.get(window.allocation):
            self.host_has_wrong_results = True
            if window.array.nbytes <= _SMALL_ENOUGH_TO_DECIDE_BY:
                self._misled_by = kernel

    def add(self, launch: Launch) -> LaunchEstimate:
        if self._misled_by:
            raise self._refusal(self._misled_by, "what the host does next")
        steering = {window.allocation for window in steering_windows(launch).values()}
        self._catch_up_on(steering)
        for kernel in filter(None, map(self._unknown.get, steering)):
            raise self._refusal(kernel, f"what kernel `{launch.program.name}` does")
        self.estimates.append(estimate := remembering.estimate(launch))
        self._waiting.append((launch, estimate.counters["warp_instructions"]))
        if launch.uses_host_memory:  # the host may look at any time
            self.catch_up()
            for window in launch.arrays().values():
                if window.allocation.kind != "device":
                    self._show_host(window)
        return estimate

    def before_copy(self, source: Window | None, target: Window | None, to_host: bool) -> None:
        """An end in pageable memory is None."""
        in_use = (w.allocation for launch, _ in self._waiting for w in launch.arrays().values())
        if target is not None and target.allocation in in_use:
            self.catch_up()
        if source is not None:
            self._catch_up_on({source.allocation})
        if source is not None and to_host:
            self._show_host(source)
        elif target is not None and source is not None and source.allocation in self._unknown:
            self._unknown[target.allocation] = self._unknown[source.allocation]
        elif target is not None and target.array.nbytes > target.allocation.data.size - 16:
            self._unknown.pop(target.allocation, None)
