"""What is known of a program before any launch, worked out once."""

import weakref
from dataclasses import dataclass, field

from cudalearn.sim.allocation import Window
from cudalearn.sim.engine.sampling import Launch
from cudalearn.sim.ir import counting, steering, thinning
from cudalearn.sim.ir.counting import Nest
from cudalearn.sim.ir.program import Op, Program
from cudalearn.sim.ir.steering import Steering
from cudalearn.sim.ir.thinning import Thinned
from cudalearn.sim.timing.code.assembly import Code


@dataclass(eq=False)
class Analysis:
    nests: list[Nest]
    steering: Steering
    ranks: dict[Op, int]
    """Of the block of each access."""
    _thinned: dict[int, Thinned] = field(default_factory=dict)
    _codes: dict[frozenset[int], Code] = field(default_factory=dict)

    @property
    def data_decides_lengths(self) -> bool:
        """Whether what the kernel reads decides how long some loop runs."""
        return any(self.steering.branches.intersection(nest.tests) for nest in self.nests)

    def thinned(self, program: Program, stretch: int) -> Thinned:
        if not stretch:
            return Thinned(program, {})
        if stretch not in self._thinned:
            self._thinned[stretch] = thinning.thinned(program, self.steering, stretch)
        return self._thinned[stretch]

    def code(self, program: Program, long_loops: frozenset[int]) -> Code:
        if long_loops not in self._codes:
            self._codes[long_loops] = Code(program, self.nests, self.steering.origins, long_loops)
        return self._codes[long_loops]


_ANALYSES: "weakref.WeakKeyDictionary[Program, Analysis]" = weakref.WeakKeyDictionary()


def analysis_of(program: Program) -> Analysis:
    if program not in _ANALYSES:
        kernel, steered = program.routines[0], steering.analyse(program)
        ranks = {op: b.rank for b in kernel.blocks for op in b.ops if op in steered.origins}
        _ANALYSES[program] = Analysis(counting.nests_of(kernel), steered, ranks)
    return _ANALYSES[program]


def steering_windows(launch: Launch) -> dict[str, Window]:
    """The arrays in global memory whose contents decide an address or a branch."""
    steered_by = analysis_of(launch.program).steering.arrays
    return {array.name: window for array, window in launch.arrays().items() if array in steered_by}
