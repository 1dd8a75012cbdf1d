"""What each stream did and when, on the simulator's modelled clock."""

from cudalearn.pictures.canvas import ALARM, EMPTY, FAINT, INK, Canvas, Picture, text_width, tint
from cudalearn.pictures.drawable import Drawable, errors_of, of_report
from cudalearn.pictures.units import counted, duration

_LOOKS = {
    "to device": (tint(0), "in"),
    "kernel": (tint(1), ""),
    "to host": (tint(2), "out"),
    "on device": (tint(3), "copy"),
    "callback": (INK, ""),
    "host": (tint(7), ""),
}
_LEFT, _WIDTH, _ROW, _TOP = 130, 640, 26, 24
_MOST_SPANS = 500


@of_report
def timeline(report: Drawable) -> Picture:
    """A row for each stream, with its copies and kernels against modelled time."""
    spans = report.timeline
    if not 0 < len(spans) <= _MOST_SPANS:
        raise ValueError(
            f"A timeline shows 1 to {_MOST_SPANS} copies and launches, not {len(spans)}."
        )
    streams = list(dict.fromkeys(span.stream for span in spans))
    begin = min(span.start for span in spans)
    total = max(span.end for span in spans) - begin or 1e-6
    canvas = Canvas()
    is_cut = bool(errors_of(report))
    extent = "cut short by the error" if is_cut else duration(total)
    canvas.text(0, 6, f"Timeline, modelled and not measured: {extent}", 13, bold=True)
    for row, stream in enumerate(streams):
        canvas.text(_LEFT - 8, _TOP + (row + 0.5) * _ROW, stream.removeprefix("the "), 12, "end")
        canvas.box(_LEFT, _TOP + row * _ROW + 2, _WIDTH, _ROW - 4, EMPTY)
    for span in spans:
        colour, label = _LOOKS[span.activity]
        x, y = (
            _LEFT + (span.start - begin) / total * _WIDTH,
            _TOP + streams.index(span.stream) * _ROW,
        )
        width = max((span.end - span.start) / total * _WIDTH, 2)
        canvas.box(x, y + 2, width, _ROW - 4, colour, FAINT, 0.6)
        if text_width(label := label or span.label, 10) < width:
            canvas.text(x + width / 2, y + _ROW / 2, label, 10, "middle")
    axis = _TOP + len(streams) * _ROW + 4
    canvas.line(_LEFT, axis, _LEFT + _WIDTH, axis)
    if is_cut:
        canvas.line(_LEFT + _WIDTH, _TOP, _LEFT + _WIDTH, axis, ALARM, 3)
        canvas.text(_LEFT + _WIDTH + 6, (_TOP + axis) / 2, "stopped", 11, colour=ALARM, bold=True)
    for step in range(5):
        x = _LEFT + step * _WIDTH / 4
        canvas.line(x, axis, x, axis + 4)
        canvas.text(x, axis + 13, duration(total * step / 4) if step else "0", 10, "middle", FAINT)
    present = [activity for activity in _LOOKS if any(span.activity == activity for span in spans)]
    canvas.legend(
        canvas.height + 10, [(_LOOKS[a][0], f"copy {a}" if " " in a else a) for a in present]
    )
    return canvas.finish(
        f"modelled timeline of {counted(len(spans), 'operation')} in "
        f"{counted(len(streams), 'stream')}, {'' if is_cut else 'lasting '}{extent}"
    )
