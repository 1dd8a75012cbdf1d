"""The network of a scan: a wire for each element, and a row for each time that the block stores."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cudalearn.pictures.canvas import FAINT, INK, TINTS, Canvas, Picture, text_width, tint
from cudalearn.pictures.drawable import Drawable, of_report
from cudalearn.pictures.elements import traced
from cudalearn.pictures.units import counted
from cudalearn.sim.records import Touch

_MOST_ELEMENTS, _MOST_ROUNDS = 32, 32
_LEFT, _TOP, _BOX, _ROW = 58, 38, 18, 52


class _Place(NamedTuple):
    row: int
    element: int


class _Value(NamedTuple):
    label: str
    sources: frozenset[int] = frozenset()
    """The elements that its writer had read."""


def _network(touches: list[Touch], block: int) -> dict[_Place, _Value]:
    """Row 0 holds what each element starts as."""
    values: dict[_Place, _Value] = {}
    met: set[int] = set()
    has_read: defaultdict[int, set[int]] = defaultdict(set)
    rounds = 0
    for touch in touches:
        here, array = touch.blocks == block, touch.array
        elements = np.ravel_multi_index(array.indices(touch.offsets[here]), array.shape, "clip")
        labels = [f"{value:.4g}" for value in touch.values[here].tolist()]
        row = rounds + 1
        for thread, element, label in zip(
            touch.threads[here].tolist(), elements.tolist(), labels, strict=True
        ):
            sources = frozenset(() if touch.kind == "load" else has_read.pop(thread, ()))
            if element not in met and not sources:
                values[_Place(0, element)] = _Value(label)
            elif touch.kind != "load":
                values[_Place(row, element)], rounds = _Value(label, sources), row
            if touch.kind == "load":
                has_read[thread].add(element)
            met.add(element)
    return values


def _draw(canvas: Canvas, values: dict[_Place, _Value], elements: list[int], rounds: int) -> None:
    width = max(36, *(round(text_width(value.label, 11)) + 16 for value in values.values()))
    wires = {element: _LEFT + (k + 0.5) * width for k, element in enumerate(elements)}
    end = _TOP + rounds * _ROW + 2 * _BOX
    last = {place.element: value for place, value in values.items()}
    canvas.text(0, _TOP - 8, "index", 9, colour=FAINT)
    for element, x in wires.items():
        canvas.text(x, _TOP - 8, element, 9, "middle", FAINT)
        canvas.line(x, _TOP, x, end, TINTS[-1], 2)
        canvas.cell(x - width / 2 + 5, end, width - 10, _BOX, tint(2), last[element].label)
    canvas.text(0, end + _BOX / 2, "end", 11, colour=FAINT)
    for row in range(rounds + 1):
        name = f"round {row}" if row else "start"
        canvas.text(0, _TOP + row * _ROW + _BOX / 2, name, 11, colour=FAINT)
    for (row, element), value in values.items():
        x, y = wires[element], _TOP + row * _ROW
        for source in sorted(value.sources - {element}):
            canvas.line(wires[source], y - _ROW + _BOX, x, y, INK)
        canvas.cell(x - width / 2 + 5, y, width - 10, _BOX, tint(min(row, 1)), value.label)


@of_report
def scan_network(report: Drawable, array: str, block: int = 0) -> Picture:
    """How values flow between the elements of a global or shared array that one block updates.

    Each store that the block's threads make together is a round. A write is joined to all that
    its thread has read of the array since its previous write.
    """
    touches = traced(report.launch, array, block)
    layout = touches[0].array
    if layout.space == "local" or layout.dtype.names or any(t.kind == "atomic" for t in touches):
        raise ValueError(
            f"No network can be drawn for `{array}`: it is local, holds records, or is updated "
            "by atomics."
        )
    values = _network(touches, block)
    if not any(value.sources for value in values.values()):
        raise ValueError(
            f"No thread of block {block} reads `{array}` and then writes it, so there is no "
            "network. Shuffles are not drawn."
        )
    elements, rounds = sorted({place.element for place in values}), max(values).row
    if len(elements) > _MOST_ELEMENTS or rounds > _MOST_ROUNDS:
        raise ValueError(
            f"A network has room for {_MOST_ELEMENTS} elements and {_MOST_ROUNDS} rounds, and this "
            f"has {len(elements):,} and {rounds:,}. Use fewer threads."
        )
    writes = [sum(place.row == row for place in values) for row in range(1, rounds + 1)]
    summary = f"{counted(sum(writes), 'write')} in {counted(rounds, 'round')}"
    canvas = Canvas()
    canvas.text(0, 6, f"How block {block} updates {array}: {summary}", 13, bold=True)
    _draw(canvas, values, elements, rounds)
    note = "Each element runs down its own wire. A slanting line brings it the value of another."
    canvas.text(0, canvas.height + 16, note, 11, colour=FAINT)
    return canvas.finish(f"network of {array}, {summary}: {', '.join(map(str, writes))}")
