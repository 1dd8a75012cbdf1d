"""What the pictures that a report itself shows need to know of it."""

from typing import Protocol

from cudalearn.sim.front_door import Span
from cudalearn.sim.records import LaunchRecord


class Drawable(Protocol):
    @property
    def launch(self) -> LaunchRecord: ...

    @property
    def timeline(self) -> list[Span]: ...
