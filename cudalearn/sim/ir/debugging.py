"""The details of the operations that let a debugger follow lines and variables."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from cudalearn.sim.findings import Site
from cudalearn.sim.ir.program import Type


class Call(NamedTuple):
    """A function as it was reached. `callers` are the lines at which it was inlined."""

    function: str
    callers: tuple[Site, ...]


class ArrayValue(NamedTuple):
    """What a variable holds of an array."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Type


class Variable(NamedTuple):
    call: Call
    name: str
    assemble: Callable[[Iterator[Any], Callable[[ArrayValue], Any]], Any]
    """Makes its value from one thread's operands, with a function that stands in for arrays."""


class Halt(NamedTuple):
    """A thread at a breakpoint."""

    site: Site
    function: str
    whereabouts: str
    variables: dict[str, Any]
    position: dict[str, tuple[int, ...]]
    """By the name of the operation that gives each, such as "thread_index"."""


Resumption = Literal["continue", "next", "step"]
Prompt = Callable[[Halt], Resumption]
