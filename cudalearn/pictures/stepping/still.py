"""A film as one picture, for readers who have no running notebook."""

import re

from cudalearn.pictures.canvas import EMPTY, FAINT, INK, Canvas, Picture, text_width, tint
from cudalearn.pictures.drawable import with_alarm
from cudalearn.pictures.stepping.film import Film
from cudalearn.pictures.units import counted

READ, WRITTEN, HELD = tint(0), tint(1), tint(4)
_MOST_ROWS, _MOST_COLUMNS = 12, 16
_LEFT, _ROW = 130, 22


def _rounded(label: str) -> str:
    return re.sub(r"\d+\.\d+(e[-+]\d+)?", lambda number: f"{float(number[0]):.4g}", label)


def _draw_history(canvas: Canvas, film: Film, number: int) -> str:
    """A row for each frame that writes to the array. Returns what it holds in the end."""
    array = film.arrays[number]
    columns = min(array.shown, _MOST_COLUMNS)
    history = [
        (frame, written)
        for frame in film.frames
        if (
            written := {
                element: _rounded(value) for k, element, value in frame.writes if k == number
            }
        )
    ]
    labels = [value for _, written in history for e, value in written.items() if e < columns]
    width = max([30, *(round(text_width(label, 12)) + 8 for label in labels)])
    part = f", its first {columns} of {array.size:,} elements" * (columns < array.size)
    canvas.text(0, canvas.height + 18, f"{array.name} after each line that writes to it{part}", 12)
    top = canvas.height + 20
    for element in range(columns):
        canvas.text(_LEFT + (element + 0.5) * width, top - 8, element, 9, "middle", FAINT)
    held: dict[int, str] = {}
    for row, (frame, written) in enumerate(history):
        held |= written
        if row >= _MOST_ROWS:
            continue
        y = top + row * _ROW
        who = f"line {film.listing[frame.line][0]}, {counted(len(frame.threads), 'thread')}"
        canvas.text(_LEFT - 8, y + _ROW / 2, who, 10, "end", FAINT)
        for element in range(columns):
            x, new = _LEFT + element * width, element in written
            canvas.cell(x, y, width, _ROW, WRITTEN if new else HELD if element in held else EMPTY)
            label = held.get(element, "")
            canvas.text(
                x + width / 2, y + _ROW / 2, label, 11, "middle", INK if new else FAINT, new
            )
    if not history:
        canvas.text(_LEFT, top + _ROW / 2, "Nothing was written to it.", 11, colour=FAINT)
    if len(history) > _MOST_ROWS:
        more = f"… and {counted(len(history) - _MOST_ROWS, 'more write')}"
        canvas.text(_LEFT, canvas.height + 12, more, 11, colour=FAINT)
    verb = "has become" if film.is_cut else "ends as"
    return f"{array.name} {verb} {' '.join(held.get(e, '?') for e in range(columns))}"


def still(film: Film) -> Picture:
    canvas = Canvas()
    canvas.text(0, 6, film.title, 13, bold=True)
    endings = [_draw_history(canvas, film, number) for number in range(len(film.arrays))]
    if endings:
        key = [(WRITTEN, "just written (bold)"), (HELD, "unchanged"), (EMPTY, "never written")]
        canvas.legend(canvas.height + 12, key)
    else:
        canvas.text(0, canvas.height + 16, "This block uses no shared memory.", 12)
    if film.is_cut:
        canvas.text(
            0,
            canvas.height + 16,
            f"Only the block's first {len(film.frames):,} steps are kept.",
            11,
            colour=FAINT,
        )
    return with_alarm(canvas.finish("; ".join([film.title, *endings])), film.alarm)
