"""A warp's lanes against the 32-byte sectors that they touch, and sectors against measured time."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cudalearn.pictures.canvas import (
    EMPTY,
    FAINT,
    INK,
    PAPER,
    STRONG,
    Canvas,
    Picture,
    text_width,
    tint,
)
from cudalearn.pictures.drawable import (
    Drawable,
    alarm_of,
    kind_of,
    of_report,
    require_report,
    with_alarm,
)
from cudalearn.pictures.elements import traced
from cudalearn.pictures.report import Report
from cudalearn.pictures.units import counted, duration, three_figures
from cudalearn.sim.gpus import SECTOR_BYTES, WARP_SIZE
from cudalearn.sim.records import Touch

_LEFT, _LANE, _CELL, _DROP, _GAP = 46, 23, 18, 46, 5
_WIDTH = WARP_SIZE * _LANE
_MOST_REQUESTS = 4
_ROW, _BAR = 22, 170


def _requests(
    touches: list[Touch], block: int, warp: int
) -> Iterator[tuple[Touch, dict[int, int]]]:
    """Each access that the warp took part in, with the first byte for each of its lanes."""
    for touch in touches:
        ours = (touch.blocks == block) & (touch.threads // WARP_SIZE == warp)
        if ours.any() and touch.kind != "atomic":
            lanes, first = np.unique(touch.threads[ours] % WARP_SIZE, return_index=True)
            yield touch, dict(zip(lanes.tolist(), touch.offsets[ours][first].tolist(), strict=True))


def _lay_out(numbers: list[int]) -> tuple[dict[int, float], float]:
    """Where each sector starts, with a gap wherever some are skipped, and how wide one is."""
    gaps = np.cumsum([0, *(np.diff(numbers) > 1)]).tolist()
    width = min((_WIDTH - gaps[-1] * _GAP) / len(numbers), _WIDTH / 4)
    left = _LEFT + (_WIDTH - len(numbers) * width - gaps[-1] * _GAP) / 2
    return {n: left + k * width + gaps[k] * _GAP for k, n in enumerate(numbers)}, width


def _draw_request(canvas: Canvas, touch: Touch, starts: dict[int, int]) -> str:
    numbers = sorted({start // SECTOR_BYTES for start in starts.values()})
    used, moved = len(set(starts.values())) * touch.size, len(numbers) * SECTOR_BYTES
    summary = f"{touch.kind} of {counted(len(numbers), 'sector')}, {used} of {moved:,} bytes used"
    y = canvas.height + (24 if canvas.height else 6)
    canvas.text(0, y, f"A {summary}", 13, bold=True)
    canvas.text(0, y + 17, touch.site.text[:110], 11, colour=FAINT)
    top = y + 30
    bottom = top + _CELL + _DROP
    canvas.text(_LEFT - 6, top + _CELL / 2, "lane", 10, "end", FAINT)
    canvas.text(_LEFT - 6, bottom + _CELL + 9, "sector", 10, "end", FAINT)
    for lane in range(WARP_SIZE):
        fill, label = (tint(0), str(lane)) if lane in starts else (EMPTY, "")
        canvas.cell(_LEFT + lane * _LANE, top, _LANE, _CELL, fill, label, 10)
    lefts, width = _lay_out(numbers)
    byte = width / SECTOR_BYTES
    for left in lefts.values():
        canvas.box(left, bottom, width, _CELL, tint(1))
    for lane, start in starts.items():
        x = lefts[start // SECTOR_BYTES] + start % SECTOR_BYTES * byte
        canvas.box(x, bottom, touch.size * byte, _CELL, STRONG[0], PAPER if byte > 1 else None)
        middle = _LEFT + (lane + 0.5) * _LANE
        canvas.line(middle, top + _CELL, x + touch.size * byte / 2, bottom, FAINT, 0.7)
    every = int(text_width(numbers[-1], 9) // (width + _GAP / 2)) + 1
    for k, (number, left) in enumerate(lefts.items()):
        canvas.box(left, bottom, width, _CELL, "none", INK, 1.2)
        if k % every == 0:
            canvas.text(left + width / 2, bottom + _CELL + 9, number, 9, "middle", FAINT)
    return summary


@of_report
def sectors(report: Drawable, *arrays: str, block: int = 0, warp: int = 0) -> Picture:
    """One warp's first few loads and stores of the named global arrays, lane by lane.

    Blocks and warps are numbered from 0, with x running fastest.
    """
    if not arrays:
        raise TypeError('Name the arrays to draw, as in sectors(report, "a").')
    canvas, summaries, hidden = Canvas(), [], 0
    for name in arrays:
        touches = traced(report.launch, name, block)
        if (space := touches[0].array.space) != "global":
            raise ValueError(f"`{name}` is in {space} memory. Only global memory is drawn.")
        if not (requests := list(_requests(touches, block, warp))):
            raise ValueError(f"Warp {warp} of block {block} neither loads nor stores `{name}`.")
        summaries += [f"{name}: {_draw_request(canvas, *r)}" for r in requests[:_MOST_REQUESTS]]
        hidden += len(requests[_MOST_REQUESTS:])
    canvas.legend(canvas.height + 12, [(STRONG[0], "bytes used"), (tint(1), "moved for nothing")])
    note = f"Warp {warp} of block {block}. Sectors are numbered from the start of the allocation."
    note += f" Not drawn: {counted(hidden, 'later access', 'later accesses')}." * bool(hidden)
    canvas.text(0, canvas.height + 14, note, 11, colour=FAINT)
    return canvas.finish("; ".join(summaries))


def _per_request(report: Report, kind: str) -> str:
    counters = report.counters
    requests = counters[f"global_{kind}_requests"]
    return f"{counters[f'global_{kind}_sectors'] / requests:.3g}" if requests else "none"


def sector_ladder(measured: Any, reports: Mapping[str, Report]) -> Picture:
    """What `measure` returned, with each row's sectors for a load and for a store beside it.

    `reports` has, under each row's label, what `explain` said of a small launch of the same kind.
    """
    if not hasattr(measured, "rows") or not isinstance(reports, Mapping):
        raise TypeError(
            "sector_ladder takes what `measure` returns and a dict of reports, not "
            f"{kind_of(measured)} and {kind_of(reports)}."
        )
    for report in reports.values():
        require_report(report, "Under each label, sector_ladder")
    rows = measured.rows
    if missing := [row.label for row in rows if row.label not in reports]:
        raise ValueError(f"There is no report for {', '.join(map(repr, missing))}.")
    canvas, peak = Canvas(), measured.peak_bytes_per_second
    canvas.text(0, 6, measured.title, 13, bold=True)
    left = max(text_width(row.label, 12) for row in rows)
    columns, bar = [left + x for x in (60, 130, 215, 280)], left + 295
    canvas.text(columns[1], 30, "counted: sectors for", 11, "end", FAINT)
    canvas.text(columns[3], 30, "measured", 11, "end", FAINT)
    for x, heading in zip(columns, ("a load", "a store", "median", "GB/s"), strict=True):
        canvas.text(x, 46, heading, 11, "end", FAINT)
    canvas.text(bar, 46, f"of the peak, {peak / 1e9:,.0f} GB/s", 11, colour=FAINT)
    lines = []
    for number, row in enumerate(rows):
        y, speed = 68 + number * _ROW, row.bytes / row.seconds
        loads, stores = (_per_request(reports[row.label], kind) for kind in ("load", "store"))
        cells = (loads, stores, duration(row.seconds), three_figures(speed / 1e9))
        canvas.text(0, y, row.label)
        for x, cell in zip(columns, cells, strict=True):
            canvas.text(x, y, cell, anchor="end")
        canvas.box(bar, y - 6, _BAR, 12, EMPTY, FAINT, 0.5)
        canvas.box(bar, y - 6, max(min(speed / peak, 1) * _BAR, 1), 12, STRONG[0])
        canvas.text(bar + _BAR + 34, y, f"{speed / peak:.0%}", anchor="end")
        lines.append("{}: {} sectors a load, {} a store, {}, {} GB/s".format(row.label, *cells))
    origin = f"Measured just now on your {measured.gpu}."
    if not measured.is_live:
        when = f"on an {measured.gpu} on {measured.date}"
        origin = f"A record, since there is no GPU here: measured {when}."
    canvas.text(0, canvas.height + 18, origin, 11, colour=FAINT)
    alarm = next(filter(None, (alarm_of(reports[row.label]) for row in rows)), list[str]())
    return with_alarm(canvas.finish(f"{'; '.join(lines)}. {origin}"), alarm)
