"""What functions in the subset are written with, and how Python shares its data with them.

Every value is a 64-bit integer, a `Struct` or a `Span`. The statements are assignment, `if`,
`while`, `for` over `range` or `lanes`, `break`, `continue` and `return`. `//` and `%` are for
numbers that are not negative. A function may call the others, those below, `min`, `max` and `int`.
"""

import ctypes
import typing
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, Generic, NoReturn, TypeVar

import numpy as np

Item = TypeVar("Item")
Function = TypeVar("Function", bound=Callable[..., Any])
Shape = TypeVar("Shape", bound="Struct")

_NO_BYTES = ctypes.c_char * 0
WORD = 8
ALL_LANES = 0xFFFFFFFF
ROW_GAP = 24
"""Words between a table's rows, which keep them from sharing lines of the processor's cache."""


def _only_when_translated() -> NoReturn:
    raise RuntimeError("This has a meaning only in a function that is translated to machine code.")


class Span(Generic[Item]):
    """The address of integers or structs in a row. `span[start:]` starts further on."""

    @typing.overload
    def __getitem__(self, index: int) -> Item: ...
    @typing.overload
    def __getitem__(self, index: slice) -> "Span[Item]": ...
    def __getitem__(self, index: int | slice) -> Any:
        _only_when_translated()

    def __setitem__(self, index: int, value: Item) -> None:
        _only_when_translated()


class PerLane(Span[int]):
    """As a member of a struct, room for 32 integers."""


class Struct(ctypes.Structure):
    """Members are declared by annotation. To Python, a `Span` or `Struct` among them is an int."""

    members: ClassVar[dict[str, Any]]


def struct(cls: type[Shape]) -> type[Shape]:
    hints = typing.get_type_hints(cls)
    cls.members = {name: hint for name, hint in hints.items() if name != "members"}
    cls._fields_ = [
        (name, ctypes.c_int64 * 32 if hint is PerLane else ctypes.c_int64)
        for name, hint in cls.members.items()
    ]
    return cls


def words(shape: type[Struct]) -> int:
    return ctypes.sizeof(shape) // WORD


def address(data: Any) -> Any:
    """Where an array or a struct is. The caller keeps it alive."""
    # Several times quicker than `data.ctypes.data`, and a small launch asks often.
    return ctypes.addressof(_NO_BYTES.from_buffer(data))


class Tables:
    """Zeroed integers for several of a struct's spans, given by name and length.

    A span of no length stays null.
    """

    def __init__(self, owner: Struct, **lengths: int) -> None:
        self._data = np.zeros(sum(lengths.values()), np.int64)
        self._places = _places(*lengths.items())
        base = address(self._data)
        for name, place in self._places.items():
            if lengths[name]:
                setattr(owner, name, base + place.start * WORD)

    def clear(self) -> None:
        self._data.fill(0)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._data[self._places[name]]


@lru_cache(256)
def _places(*lengths: tuple[str, int]) -> dict[str, slice]:
    start = 0
    return {name: slice(start, start := start + length) for name, length in lengths}


def inline(function: Function) -> Function:
    """Has the function copied into its callers, so that constant arguments specialise it."""
    vars(function)["is_inline"] = True
    return function


def lanes(mask: int) -> Iterator[int]:
    """The numbers of the bits that are set, from the lowest."""
    _only_when_translated()


def first_lane(mask: int) -> int:
    _only_when_translated()


def count_lanes(mask: int) -> int:
    _only_when_translated()


def read(start: int, offset: int, size: int) -> int:
    """An unsigned number of 1, 2, 4 or 8 bytes."""
    _only_when_translated()


def write(start: int, offset: int, size: int, value: int) -> None:
    _only_when_translated()


def fill(start: Any, byte: int, size: int) -> None:
    _only_when_translated()


def invoke(code: int, first: Any, second: Any, third: Any) -> int:
    """Calls the machine code at an address."""
    _only_when_translated()
