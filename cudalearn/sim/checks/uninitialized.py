"""Reads of memory that nothing has written."""

from typing import TYPE_CHECKING

from cudalearn.sim.allocation import elements
from cudalearn.sim.checks import VERBS, array_name
from cudalearn.sim.findings import compose

if TYPE_CHECKING:
    from cudalearn.sim.engine.access import Access
    from cudalearn.sim.engine.batch import Batch

_CURES = {
    "global": "cuda.device_array does not clear memory. Write the element first, or start from\n"
    "cuda.to_device(np.zeros(...)).",
    "shared": "Shared memory starts with leftovers. Write every element that will be read, padding "
    "included,\nand put cuda.syncthreads() between the writes and the reads.",
    "local": "A local array starts with leftovers. Write each element before you read it.",
}


def mark_written(access: "Access") -> None:
    if (unwritten := access.array.memory.unwritten) is not None:
        elements(unwritten, f"u{access.size}")[access.places] = 0


def check(batch: "Batch", access: "Access") -> None:
    if (unwritten := access.array.memory.unwritten) is None:
        return
    missing = elements(unwritten, f"u{access.size}").take(access.places)
    if not missing.max():
        return
    position, layout = int((missing != 0).argmax()), access.array.layout
    tag = batch.tag(access.lanes.slots[position])
    message = compose(
        f"Uninitialised read of {array_name(layout)}, {access.element(position)} "
        f"{batch.whereabouts(tag)}",
        [(f"{batch.thread_name(tag)} {VERBS[access.kind]} it", access.site)],
        f"Nothing has written it yet. {_CURES[layout.space]}",
    )
    batch.launch.report("uninitialized-read", "error", access.site, message)
