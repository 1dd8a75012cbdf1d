"""A launch's arguments may be tuples, nested to any depth."""

from collections.abc import Callable, Iterator
from typing import Any


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for part in value:
            yield from leaves(part)
    else:
        yield value


def mapped_over(function: Callable[[Any], Any], value: Any) -> Any:
    if not isinstance(value, tuple):
        return function(value)
    parts = [mapped_over(function, part) for part in value]
    return value._make(parts) if hasattr(value, "_make") else tuple(parts)
