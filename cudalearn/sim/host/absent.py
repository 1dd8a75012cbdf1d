"""What the simulator says when a program uses a part of `numba.cuda` that it lacks."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn, TypeVar

from cudalearn.sim.findings import Finding, KernelError, compose
from cudalearn.sim.runtime.session import current, host_site
from cudalearn.sim.symbols import Absent

Class = TypeVar("Class", bound=type)


def refuse(name: str, cure: str = "It needs a real GPU.") -> NoReturn:
    site = host_site()
    message = compose(f"{name} is not simulated", [("", site)], cure)
    current().report([finding := Finding("not-simulated", "error", site, message)])
    raise KernelError(finding)


def absent(owner: str, names: str) -> dict[str, Absent]:
    return {name: Absent(f"{owner}.{name}", refuse) for name in names.split()}


def lacking(names: str) -> Callable[[Class], Class]:
    """Gives a class the members of its real counterpart that are not simulated."""

    def decorate(cls: Class) -> Class:
        for name, member in absent(cls.__name__, names).items():
            setattr(cls, name, member)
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
