"""Indices outside an axis, negative indices and misaligned views."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cudalearn.sim.checks import VERBS, array_name
from cudalearn.sim.engine.arithmetic import select
from cudalearn.sim.findings import Site, compose
from cudalearn.sim.program import AccessKind, Value

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch
    from cudalearn.sim.engine.views import View


class _Stray(NamedTuple):
    """An index that left its axis. Values have an entry for every slot."""

    site: Site
    view: Value
    axis: int
    index: Value


def _at(value: Value, position: int) -> int:
    return int(value[position] if type(value) is np.ndarray else value)


def wrap(
    batch: "Batch", site: Site, view: "View", axis: int, index: Value, step: str, stray: Value
) -> tuple[Value, Value]:
    """Counts a negative index from the end, as Numba does, and notes any that is still outside."""
    extent, lanes = view[2][axis], batch.lanes
    wraps = step in ("signed", "literal")
    wrapped = select(index < 0, index + extent, index) if wraps else index
    outside = (wrapped < 0) | (wrapped >= extent)
    if step == "signed" and np.any(from_the_end := (index < 0) & ~outside):
        _advise_on_negative(batch, site, view, index, int(np.argmax(from_the_end)))
    if not np.any(outside):
        return wrapped, stray
    shown = index.view(np.uint64) if step == "unsigned" else index
    batch.strays.append(_Stray(site, lanes.spread(view), axis, lanes.spread(shown)))
    return wrapped, select(outside & (stray == 0), len(batch.strays) - 1, stray)


def _advise_on_negative(batch: "Batch", site: Site, view: "View", index: Value, at: int) -> None:
    tag = batch.tag(batch.lanes.slots[at])
    name = array_name(batch.launch.arrays[_at(view[0], at)].layout)
    message = compose(
        f"A computed index into {name} is negative {batch.whereabouts(tag)}",
        [(f"{batch.thread_name(tag)} uses {_at(index, at)}", site)],
        "Numba counts it from the end, as NumPy does. Unless you meant that, guard the edge.",
    )
    batch.launch.report("negative-index", "advice", site, message)


def refuse_strays(batch: "Batch", site: Site, kind: AccessKind, stray: Value) -> None:
    if not np.any(stray):
        return
    position = int(np.argmax(stray != 0))
    slot, note = int(batch.lanes.slots[position]), batch.strays[_at(stray, position)]
    layout = batch.launch.arrays[_at(note.view[0], slot)].layout
    shape = tuple(_at(extent, slot) for extent in note.view[2])
    name = array_name(layout) if shape == layout.shape else f"a part of {array_name(layout)}"
    index, tag = _at(note.index, slot), batch.tag(slot)
    if len(shape) == 1:
        problem = f"index {index}, but its size is {shape[0]}"
    else:
        problem = f"index {index} on axis {note.axis}, but its shape is {shape}"
    evidence = [(f"{batch.thread_name(tag)} {VERBS[kind]} it", site)]
    if note.site != site:
        evidence.insert(0, ("the index is applied", note.site))
    cure = "A GPU does not check indices: it would touch other memory, or crash. "
    if layout.space == "shared" and layout.shape == (0,):
        cure += (
            "Dynamic shared memory\ngets its size from the launch: kernel[grid, block, 0, bytes]."
        )
    elif layout.space == "global":
        cure += "Guard the access with an `if`."
    else:
        cure += "Check the index against the declared shape."
    headline = f"Out of bounds in {name}: {problem} {batch.whereabouts(tag)}"
    batch.abort("out-of-bounds", site, compose(headline, evidence, cure))


def require_aligned(
    batch: "Batch", site: Site, view: "View", size: int, what: str = "elements start"
) -> None:
    excess = view[1] % size
    if not np.any(excess):
        return
    position = int(np.argmax(excess != 0))
    tag = batch.tag(batch.lanes.slots[position])
    name = array_name(batch.launch.arrays[_at(view[0], position)].layout)
    message = compose(
        f"{size}-byte {what} at byte {_at(view[1], position)} of {name} "
        f"{batch.whereabouts(tag)}",
        [(batch.thread_name(tag), site)],
        f"A GPU stops with a misaligned address unless that is a multiple of {size}.",
    )
    batch.abort("misaligned-access", site, message)
