"""What the simulator says when a program uses a part of `numba.cuda` that it lacks."""

import dis
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn, TypeVar

from cudalearn.sim.findings import Finding, KernelError, compose
from cudalearn.sim.runtime.session import current, host_site
from cudalearn.sim.symbols import Absent, NotSimulatedError

Class = TypeVar("Class", bound=type)


def refuse(name: str, cure: str = "It needs a real GPU.") -> NoReturn:
    site = host_site()
    message = compose(f"{name} is not simulated", [("", site)], cure)
    current().report([finding := Finding("not-simulated", "error", site, message)])
    raise KernelError(finding)


def absent(owner: str, names: str) -> dict[str, Absent]:
    return {name: Absent(f"{owner}.{name}", refuse) for name in names.split()}


def missing(name: str) -> NotSimulatedError:
    return NotSimulatedError(f"{name} is not simulated. It needs a real GPU.")


def is_being_imported() -> bool:
    """Whether a module's `__getattr__` was called by `from module import name`."""
    frame = sys._getframe(2)
    return frame.f_code.co_code[frame.f_lasti] == dis.opmap["IMPORT_FROM"]


def lacking(names: str) -> Callable[[Class], Class]:
    """Names the members of a class's real counterpart that are not simulated."""

    def member(self: Any, name: str) -> NoReturn:
        if name in names.split():
            raise missing(f"{type(self).__name__}.{name}")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def decorate(cls: Any) -> Any:
        cls.__getattr__ = member
        return cls

    return decorate


def mostly_absent(name: str, **present: Any) -> ModuleType:
    """A module of the driver's, of which programs use a few names."""

    def member(wanted: str) -> Absent:
        if wanted.startswith("__"):
            raise AttributeError(wanted)
        return Absent(f"{name}.{wanted}", refuse)

    module = ModuleType(name)
    vars(module).update(present, __getattr__=member)
    return module
