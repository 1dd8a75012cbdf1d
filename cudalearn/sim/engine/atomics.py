"""Atomic operations, applied one lane after another."""

import numpy as np

from cudalearn.sim.compiled_loops import HotLoop
from cudalearn.sim.engine.arithmetic import bits

ON_ANY_NUMBER = ("add", "sub", "max", "min", "nanmax", "nanmin")
ON_INTEGERS = ("and_", "or_", "xor", "exch", "cas", "inc", "dec")
_ADD, _SUB, _MAX, _MIN, _NANMAX, _NANMIN = range(6)
_AND, _OR, _XOR, _EXCH, _CAS, _INC, _DEC = range(7)


@HotLoop
def _on_any_number(
    places: np.ndarray, code: int, data: np.ndarray, values: np.ndarray, seen: np.ndarray
) -> None:
    for lane in range(len(places)):
        place, value = places[lane], values[lane]
        old = seen[0, lane] = data[place]
        if code == _ADD:
            data[place] = old + value
        elif code == _SUB:
            data[place] = old - value
        elif (code >= _NANMAX and old != old) or (
            value > old if code in (_MAX, _NANMAX) else value < old
        ):
            data[place] = value
        seen[1, lane] = data[place]


@HotLoop
def _on_integers(
    places: np.ndarray,
    code: int,
    data: np.ndarray,
    expected: np.ndarray,
    values: np.ndarray,
    seen: np.ndarray,
) -> None:
    one = data.dtype.type(1)
    for lane in range(len(places)):
        place, value = places[lane], values[lane]
        old = seen[0, lane] = data[place]
        if code == _AND:
            data[place] = old & value
        elif code == _OR:
            data[place] = old | value
        elif code == _XOR:
            data[place] = old ^ value
        elif code == _INC:
            data[place] = one - one if old >= value else old + one
        elif code == _DEC:
            data[place] = value if old == 0 or old > value else old - one
        elif code == _EXCH or old == expected[lane]:
            data[place] = value
        seen[1, lane] = data[place]


def apply(
    operation: str, data: np.ndarray, places: np.ndarray, expected: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What each lane found, and whether it changed it. Only `cas` looks at `expected`."""
    seen = np.empty((2, len(places)), data.dtype)
    values = np.ascontiguousarray(values)
    if operation in ON_ANY_NUMBER:
        _on_any_number(places, ON_ANY_NUMBER.index(operation), data, values, seen)
    else:
        _on_integers(places, ON_INTEGERS.index(operation), data, expected, values, seen)
    return seen[0], bits(seen[0]) != bits(seen[1])
