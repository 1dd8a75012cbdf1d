"""`breakpoint()` in a kernel: pdb, on a frame that is made up to hold one thread's variables."""

import ast
import bdb
import pdb
from collections import namedtuple
from types import SimpleNamespace
from typing import Any

from cudalearn.sim.ir.debugging import Halt, Resumption
from cudalearn.sim.python.objects import TRIPLES

Dim3 = namedtuple("Dim3", "x y z")


def _suspended(halt: Halt, names: dict[str, Any]) -> Any:
    """A generator that waits on the kernel's line. Its frame has no callers of ours to show."""
    tree = ast.parse(f"def function({', '.join(halt.variables)}): yield")
    ast.increment_lineno(tree, halt.site.line - 1)
    position = {name: Dim3(*halt.position[key]) for name, key in TRIPLES.items()}
    scope: dict[str, Any] = names | {"cuda": SimpleNamespace(**position)}
    exec(compile(tree, halt.site.file, "exec"), scope)
    function = scope.pop("function")
    function.__code__ = function.__code__.replace(co_name=halt.function)
    next(generator := function(*halt.variables.values()))
    return generator


def ask(names: dict[str, Any], halt: Halt) -> Resumption:
    """`names` are the kernel's globals."""
    chosen: list[Any] = ["continue"]

    def choosing(choice: str) -> Any:
        return lambda *_: chosen.append(choice)

    # Made here, since a notebook puts its own class in place of pdb's. Nothing may start tracing.
    class Debugger(pdb.Pdb):
        set_step, set_quit = choosing("step"), choosing("quit")
        set_next = set_until = set_return = choosing("next")
        set_continue = choosing("continue")

    debugger, generator = Debugger(nosigint=True), _suspended(halt, names)
    debugger.reset()
    debugger.message(f"Stopped in {halt.whereabouts}")
    debugger.interaction(generator.gi_frame, None)
    if chosen[-1] == "quit":
        raise bdb.BdbQuit
    return chosen[-1]
