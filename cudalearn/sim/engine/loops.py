"""Watches `while` loops, to let other lanes run during a spin and to catch one that never ends."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NoReturn

from cudalearn.sim.engine.lanes import Lanes, Registers, identical
from cudalearn.sim.findings import compose
from cudalearn.sim.limits import limits
from cudalearn.sim.program import Loop, Value

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch

_TURNS_BEFORE_SUSPICION = 16
_TURNS_BEFORE_YIELDING = 1024


@dataclass(slots=True)
class _Streak:
    """Turns of a loop since a lane last entered or left it."""

    lanes: int
    turns: int = 0
    state: Value = None
    memory_version: int = -1


class LoopWatch:
    def __init__(self, batch: "Batch", registers: Registers) -> None:
        self.batch, self.registers = batch, registers
        self._streaks: dict[Loop, _Streak] = {}

    def enter(self, loop: Loop) -> None:
        self._streaks.pop(loop, None)

    def turn(self, loop: Loop, lanes: Lanes) -> Literal["go on", "yield", "stuck"]:
        """What to do with lanes that are about to go round again.

        "stuck" lanes will repeat their last turn until something else changes memory.
        """
        streak = self._streaks.get(loop)
        if streak is None or streak.lanes != lanes.count:
            self._streaks[loop] = _Streak(lanes.count)
            return "go on"
        streak.turns += 1
        own_limit = self.batch.launch.loop_steps
        if streak.turns * (1 + lanes.count // 512) > (own_limit or limits.loop_steps):
            cure = "Check that its condition can become false."
            if own_limit is None:
                cure += (
                    " If it really needs that long, raise "
                    f"cudalearn.limits.loop_steps (now {limits.loop_steps:,})."
                )
            headline = f"A loop has gone round {streak.turns:,} times and no thread has left it"
            self._refuse(loop, lanes, headline, cure)
        if loop.polls or streak.turns >= _TURNS_BEFORE_SUSPICION:
            state = tuple(self.registers.read(register, lanes) for register in loop.deciders)
            version = self.batch.launch.memory_version if loop.watches_memory else 0
            repeated = version == streak.memory_version and identical(state, streak.state)
            streak.state, streak.memory_version = state, version
            if repeated:
                return "stuck"
        waits = loop.polls or (loop.watches_memory and streak.turns % _TURNS_BEFORE_YIELDING == 0)
        return "yield" if waits else "go on"

    def refuse_stuck(self, loop: Loop, lanes: Lanes) -> NoReturn:
        cure = "Nothing that its condition depends on changes from one iteration to the next."
        if loop.polls:
            cure = (
                "It waits for a value that no running thread will write. Is a lock never released,"
                "\nor does it wait for a block that cannot start until this one ends?"
            )
        self._refuse(loop, lanes, "A loop never ends", cure)

    def _refuse(self, loop: Loop, lanes: Lanes, headline: str, cure: str) -> NoReturn:
        batch = self.batch
        tag = batch.tag(lanes.slots[0])
        evidence = [(f"{batch.thread_name(tag)} is still in it", loop.site)]
        message = compose(f"{headline} {batch.whereabouts(tag)}", evidence, cure)
        batch.abort("endless-loop", loop.site, message)
