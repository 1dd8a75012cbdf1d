"""Lanes against time: which of a warp's threads took part in each line that it ran."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from cudalearn.pictures.canvas import EMPTY, FAINT, PAPER, STRONG, Canvas, Picture
from cudalearn.pictures.drawable import Drawable, of_report, trace_of
from cudalearn.pictures.units import counted
from cudalearn.sim.findings import Site
from cudalearn.sim.gpus import WARP_SIZE
from cudalearn.sim.records import Step

_CELL, _ROW = 11, 15
_WIDTH = WARP_SIZE * _CELL
_MOST_ROWS, _MOST_CHARACTERS = 60, 60


class _Row(NamedTuple):
    site: Site
    active: frozenset[int]


def _rows(steps: list[Step], warp: int) -> Iterator[_Row]:
    for step in steps:
        threads = step.threads[step.threads // WARP_SIZE == warp]
        if active := frozenset((threads % WARP_SIZE).tolist()):
            yield _Row(step.site, active)


def _draw_row(canvas: Canvas, y: float, row: _Row, threads: int) -> None:
    for is_active, run in groupby(range(threads), row.active.__contains__):
        first, *others = run
        fill = STRONG[0] if is_active else EMPTY
        canvas.box(first * _CELL, y, (1 + len(others)) * _CELL, _ROW - 2, fill)
    middle, text = y + _ROW / 2 - 1, row.site.text
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS - 1]}…"
    canvas.text(_WIDTH + 34, middle, len(row.active), 11, "end")
    canvas.text(_WIDTH + 70, middle, row.site.shown_line, 11, "end", FAINT)
    canvas.text(_WIDTH + 80, middle, text, 11)


def _draw_warp(canvas: Canvas, title: str, rows: list[_Row], threads: int) -> None:
    canvas.text(0, canvas.height + (18 if canvas.height else 6), title, 13, bold=True)
    top, shown = canvas.height + 20, rows[:_MOST_ROWS]
    for lane in (*range(0, WARP_SIZE, 4), WARP_SIZE - 1):
        canvas.text((lane + 0.5) * _CELL, top - 8, lane, 9, "middle", FAINT)
    canvas.text(_WIDTH + 34, top - 8, "lanes", 9, "end", FAINT)
    canvas.text(_WIDTH + 70, top - 8, "line", 9, "end", FAINT)
    for number, row in enumerate(shown):
        _draw_row(canvas, top + number * _ROW, row, threads)
    for lane in range(1, threads):
        canvas.line(lane * _CELL, top, lane * _CELL, top + len(shown) * _ROW, PAPER)
    if hidden := len(rows) - len(shown):
        canvas.text(0, canvas.height + 10, f"… and {counted(hidden, 'more row')}", 11, colour=FAINT)


@of_report
def lanes(report: Drawable, *warps: int, block: int = 0) -> Picture:
    """The lines that each warp ran, in order, with the lanes that took part.

    Warps are numbered within the block, and blocks with x fastest. Default: the first two warps.
    """
    launch = report.launch
    trace, count = trace_of(launch, block), -(-launch.block_threads // WARP_SIZE)
    canvas, summaries = Canvas(), []
    for warp in warps or range(min(count, 2)):
        if warp not in range(count):
            raise ValueError(f"A block of this launch has warps 0 to {count - 1}, not {warp!r}.")
        # One line can be several steps, which are one row if the same lanes take them.
        rows = [row for row, _ in groupby(_rows(trace.steps, warp))]
        if not rows:
            raise ValueError(f"Block {block} ran no line.")
        mean = sum(len(row.active) for row in rows) / len(rows)
        summaries.append(f"warp {warp}: {counted(len(rows), 'row')}, {mean:.3g} lanes on average")
        threads = min(WARP_SIZE, launch.block_threads - warp * WARP_SIZE)
        _draw_warp(canvas, f"Block {block}, {summaries[-1]}", rows, threads)
    canvas.legend(canvas.height + 12, [(STRONG[0], "lane takes part"), (EMPTY, "lane is idle")])
    note = "Time runs downwards." + " Only the block's first lines were followed." * trace.is_cut
    canvas.text(0, canvas.height + 14, note, 11, colour=FAINT)
    return canvas.finish(f"lanes against time in block {block}; {'; '.join(summaries)}")
