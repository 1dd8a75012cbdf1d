"""One warp's request to shared memory: its lanes, the banks they ask, and the wavefronts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cudalearn.pictures.canvas import EMPTY, FAINT, STRONG, Canvas, Picture, tint
from cudalearn.pictures.drawable import Drawable, of_report
from cudalearn.pictures.elements import traced
from cudalearn.pictures.units import counted
from cudalearn.sim.gpus import WARP_SIZE
from cudalearn.sim.records import LaunchRecord, Touch

_BANKS, _WORD_BYTES = 32, 4
_LEFT, _WIDTH = 84, 24
_NEEDED, _CONFLICT = tint(0), tint(1)

Wavefront = dict[int, list[int]]
"""The lanes that each bank serves."""


@dataclass(frozen=True)
class Request:
    touch: Touch
    warp: int
    offsets: dict[int, int]
    """The first byte that each active lane asks for."""

    def _lanes_served_together(self) -> int:
        """Wide accesses go by half or quarter warps, except loads whose lanes pair up."""
        lanes = WARP_SIZE // max(self.touch.size // _WORD_BYTES, 1)
        paired = any(
            all(self.offsets.get(lane ^ bit, at) == at for lane, at in self.offsets.items())
            for bit in (1, 2)
        )
        return 2 * lanes if paired and self.touch.kind == "load" else lanes

    def words(self, lane: int) -> range:
        first, size = self.offsets[lane], self.touch.size
        return range(first // _WORD_BYTES, (first + size - 1) // _WORD_BYTES + 1)

    @cached_property
    def rounds(self) -> list[list[Wavefront]]:
        """For each part of the warp, its wavefronts. All but the first are conflicts."""
        together = self._lanes_served_together()
        parts: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for lane in self.offsets:
            for word in self.words(lane):
                parts[lane // together][word].append(lane)
        return [_schedule(lanes_of_word) for lanes_of_word in parts.values()]

    @property
    def wavefronts(self) -> int:
        return sum(map(len, self.rounds))

    @property
    def conflicts(self) -> int:
        return self.wavefronts - len(self.rounds)


def _schedule(lanes_of_word: dict[int, list[int]]) -> list[Wavefront]:
    """Each word goes into the first wavefront in which its bank is free."""
    wavefronts: list[Wavefront] = []
    for word, lanes in lanes_of_word.items():
        free = next((front for front in wavefronts if word % _BANKS not in front), None)
        if free is None:
            wavefronts.append(free := {})
        free[word % _BANKS] = lanes
    return wavefronts


def requests(launch: LaunchRecord) -> Iterator[Request]:
    """The loads and stores that the launch's first block makes to shared memory, warp by warp."""
    for touch in traced(launch, block=0):
        if touch.array.space != "shared" or touch.kind == "atomic":
            continue
        mine = touch.blocks == 0
        threads, offsets = touch.threads[mine], touch.offsets[mine]
        for warp in np.unique(threads // WARP_SIZE).tolist():
            own = threads // WARP_SIZE == warp
            # A wide access lists a lane once for each element, and its first is the address.
            lanes, firsts = np.unique(threads[own] % WARP_SIZE, return_index=True)
            addresses = offsets[own][firsts].tolist()
            yield Request(touch, warp, dict(zip(lanes.tolist(), addresses, strict=True)))


def _choose(launch: LaunchRecord, array: str | None, line: int | None) -> Request:
    found = list(requests(launch))
    if not found:
        raise ValueError("The first block makes no load or store to shared memory.")
    chosen = [
        request
        for request in found
        if array in (None, request.touch.array.name)
        and line in (None, request.touch.site.shown_line)
    ]
    if not chosen:
        places = dict.fromkeys(
            f"`{r.touch.array.name}` on line {r.touch.site.shown_line}" for r in found
        )
        raise ValueError(f"No shared access matches. The launch uses {', '.join(places)}.")
    return max(chosen, key=lambda r: (r.conflicts, r.touch.kind == "load", len(r.offsets)))


def _middle(column: int) -> float:
    return _LEFT + (column + 0.5) * _WIDTH


def _draw_wiring(canvas: Canvas, request: Request, top: float) -> None:
    """Lanes above, banks below, and a line for each word that a lane asks for."""
    banks_top = top + 92
    for name, y in (("lane", top), ("bank", banks_top)):
        canvas.text(_LEFT - 8, y + 10, name, 11, "end")
    for lane in request.offsets:
        for word in request.words(lane):
            canvas.line(_middle(lane), top + 20, _middle(word % _BANKS), banks_top, STRONG[0], 0.8)
    for k in range(_BANKS):
        active = k in request.offsets
        canvas.cell(
            _LEFT + k * _WIDTH, top, _WIDTH, 20, _NEEDED if active else EMPTY, k if active else ""
        )
        canvas.cell(_LEFT + k * _WIDTH, banks_top, _WIDTH, 20, tint(7), k)


def _draw_wavefronts(canvas: Canvas, request: Request, top: float) -> None:
    height = 20 if request.wavefronts <= 8 else 12
    rows = [(k > 0, front) for fronts in request.rounds for k, front in enumerate(fronts)]
    for row, (is_conflict, front) in enumerate(rows):
        y = top + row * height
        canvas.text(_LEFT - 8, y + height / 2, f"wavefront {row + 1}", 10, "end", FAINT)
        canvas.box(_LEFT, y, _BANKS * _WIDTH, height - 1, EMPTY)
        for bank, lanes in front.items():
            label = lanes[0] if len(lanes) == 1 else f"×{len(lanes)}"
            fill = _CONFLICT if is_conflict else _NEEDED
            canvas.cell(_LEFT + bank * _WIDTH, y, _WIDTH, height, fill, label, 10)


@of_report
def banks(report: Drawable, array: str | None = None, *, line: int | None = None) -> Picture:
    """Lanes against banks, for the first block's request that has the most bank conflicts.

    `array` and `line` narrow the choice. Among equals, a load is drawn rather than a store.
    """
    request = _choose(report.launch, array, line)
    touch, canvas = request.touch, Canvas()
    summary = (
        f"A {touch.kind} of {touch.array.name} by warp {request.warp} takes "
        f"{counted(request.wavefronts, 'wavefront')}, with "
        f"{counted(request.conflicts, 'bank conflict')}"
    )
    canvas.text(0, 6, summary, 13, bold=True)
    canvas.text(0, 26, f"line {touch.site.shown_line}: {touch.site.text.strip()}", 12, colour=FAINT)
    _draw_wiring(canvas, request, 44)
    _draw_wavefronts(canvas, request, canvas.height + 6)
    key = [(_NEEDED, "served at once")] + [(_CONFLICT, "had to wait")] * bool(request.conflicts)
    canvas.legend(canvas.height + 12, key)
    shares = any(len(lanes) > 1 for r in request.rounds for front in r for lanes in front.values())
    note = "A wavefront's labels are the lanes that it serves."
    note += " ×4 means that four lanes share one word." * shares
    canvas.text(0, canvas.height + 14, note, 11, colour=FAINT)
    return canvas.finish(summary)
