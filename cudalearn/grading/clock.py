"""Tells the supervisor what the worker is doing, and how long that may still take."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

# What no answer seems to need is run only in case it has effects that its names do not show.
_SHARE_IF_OPTIONAL = 1 / 6


class _Task(NamedTuple):
    key: str
    is_optional: bool


class Clock:
    """A task's clock stands still during a task inside it, and goes on if it is begun again."""

    def __init__(self, say: Callable[..., None], seconds: float) -> None:
        self._say, self._seconds = say, seconds
        self._tasks: list[_Task] = []
        self._spent: defaultdict[str, float] = defaultdict(float)
        self._since = time.monotonic()

    def _switch_to(self, tasks: list[_Task]) -> None:
        now = time.monotonic()
        if self._tasks:
            self._spent[self._tasks[-1].key] += now - self._since
        self._tasks, self._since = tasks, now
        if tasks:
            key, is_optional = tasks[-1]
            limit = self._seconds * (_SHARE_IF_OPTIONAL if is_optional else 1)
            self._say(task=key, seconds=limit - self._spent[key], is_optional=is_optional)

    def reset(self) -> None:
        self._spent.clear()

    @contextmanager
    def timing(self, key: str, *, is_optional: bool = False) -> Iterator[None]:
        outer = self._tasks
        self._switch_to([*outer, _Task(key, is_optional)])
        try:
            yield
        finally:
            self._switch_to(outer)
