"""The tree of a reduction, rebuilt from what each thread read before each of its writes."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from cudalearn.pictures.canvas import EMPTY, FAINT, Canvas, Picture, text_width, tint
from cudalearn.pictures.drawable import Drawable, of_report
from cudalearn.pictures.elements import traced
from cudalearn.pictures.units import counted
from cudalearn.sim.records import Touch

_MOST_ELEMENTS, _MOST_ROUNDS = 64, 32
_LEFT, _TOP, _BOX, _ROW = 58, 38, 20, 64


@dataclass(frozen=True, eq=False)
class _Node:
    """One value that an element held."""

    element: int
    round: int
    label: str
    thread: int | None = None
    sources: tuple["_Node", ...] = ()


def _label(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _nodes(touches: list[Touch], block: int) -> list[_Node]:
    nodes: list[_Node] = []
    latest: dict[int, _Node] = {}
    has_read: defaultdict[int, list[_Node]] = defaultdict(list)
    for touch in touches:
        mine, layout = touch.blocks == block, touch.array
        flat = np.ravel_multi_index(layout.indices(touch.offsets[mine]), layout.shape, mode="clip")
        for element, thread, value in zip(
            flat.tolist(), touch.threads[mine].tolist(), touch.values[mine].tolist(), strict=True
        ):
            if touch.kind == "load":
                if element not in latest:
                    nodes.append(latest.setdefault(element, _Node(element, 0, _label(value))))
                has_read[thread].append(latest[element])
                continue
            sources = tuple(dict.fromkeys(has_read.pop(thread, ())))
            earlier = [*sources, *filter(None, [latest.get(element)])]
            after = max((node.round + 1 for node in earlier), default=0)
            latest[element] = _Node(element, after, _label(value), thread, sources)
            nodes.append(latest[element])
    return nodes


def _draw(canvas: Canvas, nodes: list[_Node], elements: list[int], rounds: int) -> None:
    width = max(26, *(round(text_width(node.label, 11)) + 8 for node in nodes))
    middles = {element: _LEFT + (k + 0.5) * width for k, element in enumerate(elements)}
    canvas.text(0, _TOP - 8, "index", 9, colour=FAINT)
    for element, x in middles.items():
        canvas.text(x, _TOP - 8, element, 9, "middle", FAINT)
    for row in range(rounds + 1):
        y = _TOP + row * _ROW
        canvas.text(0, y + _BOX / 2, f"round {row}" if row else "start", 11, colour=FAINT)
        canvas.box(_LEFT, y, len(elements) * width, _BOX, EMPTY)
    for node in nodes:
        for source in node.sources:
            start = middles[source.element], _TOP + source.round * _ROW + _BOX
            canvas.line(*start, middles[node.element], _TOP + node.round * _ROW - 13)
    for node in nodes:
        x, y = middles[node.element], _TOP + node.round * _ROW
        canvas.cell(x - width / 2, y, width, _BOX, tint(1 if node.round else 0), node.label)
        if node.round:
            canvas.text(x, y - 7, f"t{node.thread}", 10, "middle", bold=True)


@of_report
def reduction_tree(report: Drawable, array: str, block: int = 0) -> Picture:
    """How one block combines the elements of a global or shared array in place, round by round.

    A write is joined to all that its thread has read of the array since its previous write.
    """
    touches = traced(report.launch, array, block)
    if touches[0].array.space == "local" or any(touch.kind == "atomic" for touch in touches):
        raise ValueError(f"No tree can be drawn for `{array}`: it is local, or updated by atomics.")
    nodes = _nodes(touches, block)
    if not any(node.sources for node in nodes):
        raise ValueError(
            f"No thread of block {block} reads `{array}` and then writes it, so there is no tree."
        )
    elements, rounds = sorted({n.element for n in nodes}), max(n.round for n in nodes)
    if len(elements) > _MOST_ELEMENTS or rounds > _MOST_ROUNDS:
        raise ValueError(
            f"Block {block} works on {len(elements):,} elements in {counted(rounds, 'round')}. "
            f"Up to {_MOST_ELEMENTS} elements and {_MOST_ROUNDS} rounds fit: use fewer threads."
        )
    canvas = Canvas()
    canvas.text(0, 6, f"How block {block} combines the elements of {array}", 13, bold=True)
    _draw(canvas, nodes, elements, rounds)
    note = "Above each value is the thread that wrote it. Lines lead from what that thread read."
    canvas.text(0, canvas.height + 16, note, 11, colour=FAINT)
    writes = [sum(node.round == row for node in nodes) for row in range(1, rounds + 1)]
    return canvas.finish(
        f"tree over {counted(len(elements), 'element')} of {array}; writes in each round: "
        f"{', '.join(map(str, writes))}; the last is {nodes[-1].label}"
    )
