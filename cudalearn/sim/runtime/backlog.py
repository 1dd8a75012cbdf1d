"""The launches of a host function that have been estimated, but not run.

They run only once their results are needed: by a copy, or by a kernel that steers by them.
"""

from collections.abc import Hashable

from cudalearn.sim.allocation import Allocation, Window, padded
from cudalearn.sim.engine.sampling import Launch, run_unchecked
from cudalearn.sim.estimates import LaunchEstimate, NoEstimateError
from cudalearn.sim.findings import KernelError
from cudalearn.sim.runtime.overlaps import Overlaps
from cudalearn.sim.timing import remembering
from cudalearn.sim.timing.analysis import steering_windows

WARP_INSTRUCTIONS = 3 * 10**8
"""About ten seconds of simulation."""
_LARGEST_SAMPLE, _ALL_SAMPLES = 3 * 10**6, 36 * 10**6
"""In warp instructions too. Past the second, a kernel's earlier estimate stands for later ones."""
_SMALL_ENOUGH_TO_DECIDE_BY = 1024


def refusal(kernel: str, user: str) -> NoEstimateError:
    return NoEstimateError(
        f"There is no estimate: {user} depends on the results of kernel `{kernel}`, which is too "
        "large to simulate in full. Try a smaller size, or estimate each kernel by itself with "
        "its real inputs."
    )


class Backlog:
    def __init__(self, allowance: int = WARP_INSTRUCTIONS) -> None:
        self.estimates: list[LaunchEstimate] = []
        self.overlaps = Overlaps()
        self.allowance = allowance
        """The warp instructions that it may still run."""
        self.wrong_on_the_host = ""
        """A kernel that never ran, although the host has been given its results."""
        self.has_repeated_estimates = False
        self._waiting: list[tuple[Launch, int]] = []
        self._unknown: dict[Allocation, str] = {}
        """What a kernel that never ran should have written, with that kernel's name."""
        self._misled_by = ""
        self._latest: dict[Hashable, LaunchEstimate] = {}
        self._sampled = 0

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
            self.wrong_on_the_host = kernel
            if window.array.nbytes <= _SMALL_ENOUGH_TO_DECIDE_BY:
                self._misled_by = kernel

    def _estimate(self, launch: Launch) -> LaunchEstimate:
        if (known := remembering.recalled(launch)) is not None:
            return known
        shapes = (window.shape for window in launch.arrays().values())
        alike = launch.program, launch.grid, launch.block, *shapes
        steering = {window.allocation for window in steering_windows(launch).values()}
        is_spent = alike in self._latest and self._sampled > _ALL_SAMPLES
        if not is_spent:
            self._catch_up_on(steering)
        missing = [self._unknown[each] for each in steering if each in self._unknown]
        if alike in self._latest and (is_spent or missing):
            self.has_repeated_estimates = True
            return self._latest[alike]
        if missing:
            raise refusal(min(missing), f"what kernel `{launch.program.name}` does")
        self._latest[alike] = estimate = remembering.estimate(launch)
        self._sampled += min(estimate.counters["warp_instructions"], _LARGEST_SAMPLE)
        return estimate

    def add(self, launch: Launch) -> LaunchEstimate:
        if self._misled_by:
            raise refusal(self._misled_by, "what the host does next")
        self.estimates.append(estimate := self._estimate(launch))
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
        elif target is not None and padded(target.array.nbytes) >= target.allocation.data.size:
            self._unknown.pop(target.allocation, None)
