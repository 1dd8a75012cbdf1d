"""What every picture of a report shares: its argument, its trace, and the report's error."""

import textwrap
from collections.abc import Callable
from functools import wraps
from math import prod
from typing import Any, Protocol, TypeVar, cast

from cudalearn.pictures.canvas import ALARM, Canvas, Picture
from cudalearn.sim.findings import Finding
from cudalearn.sim.front_door import Span
from cudalearn.sim.records import BlockTrace, LaunchRecord, Touch

Drawing = TypeVar("Drawing", bound=Callable[..., Picture])


class Drawable(Protocol):
    """A report, which itself shows some of the pictures."""

    @property
    def findings(self) -> list[Finding]: ...

    @property
    def launches(self) -> list[LaunchRecord]: ...

    @property
    def launch(self) -> LaunchRecord: ...

    @property
    def timeline(self) -> list[Span]: ...


def kind_of(value: Any) -> str:
    if hasattr(value, "py_func"):
        return "a kernel"
    if hasattr(value, "limits"):
        return "an estimate"
    return "a report" if hasattr(value, "launches") else f"a value of type {type(value).__name__}"


def require_report(value: Any, picture: str) -> None:
    if not hasattr(value, "findings"):
        name = getattr(value, "__name__", "kernel") if hasattr(value, "py_func") else "kernel"
        raise TypeError(
            f"{picture} takes a report, not {kind_of(value)}. Make one with "
            f"explain({name})[blocks, threads](...)."
        )


def errors_of(report: Drawable) -> list[Finding]:
    return [finding for finding in report.findings if finding.severity == "error"]


def alarm_of(report: Drawable) -> list[str]:
    """The report's first error and where the run stopped, or nothing."""
    if not (errors := errors_of(report)):
        return []
    last = report.launches[-1] if report.launches else None
    own = [finding for finding in last.findings if finding in errors] if last else []
    if last and own and last.finished:
        site = errors[0].site
        ending = f"The run stopped after this launch of `{last.kernel}`. See line"
    else:
        site, ending = (own or errors)[-1].site, "The run stopped at line"
    return [errors[0].message.splitlines()[0], f"{ending} {site.shown_line}: {site.text}"]


def with_alarm(picture: Picture, alarm: list[str]) -> Picture:
    if not alarm:
        return picture
    canvas = Canvas()
    lines = [(k == 0, part) for k, text in enumerate(alarm) for part in textwrap.wrap(text, 110)]
    for row, (is_headline, line) in enumerate(lines):
        canvas.text(12, 8 + 17 * row, line, 12, colour=ALARM, bold=is_headline)
    canvas.box(0, 0, 5, 17 * len(lines), ALARM)
    canvas.place_below(picture)
    return canvas.finish(f"{'. '.join(alarm)}. Up to there: {picture.description}")


def of_report(draw: Drawing) -> Drawing:
    @wraps(draw)
    def checked(report: Drawable, *arguments: Any, **keywords: Any) -> Picture:
        require_report(report, draw.__name__)
        try:
            return with_alarm(draw(report, *arguments, **keywords), alarm_of(report))
        except ValueError as error:
            # An error may be why there is nothing to draw.
            causes = alarm_of(report) if report.launches else []
            raise ValueError("\n".join([str(error), *causes])) from None

    return cast(Drawing, checked)


def _require_block(launch: LaunchRecord, block: int) -> None:
    if not hasattr(block, "__index__") or not 0 <= block < prod(launch.grid):
        raise ValueError(f"The launch has blocks 0 to {prod(launch.grid) - 1}, not {block!r}.")


def trace_of(launch: LaunchRecord, block: int) -> BlockTrace:
    _require_block(launch, block)
    if launch.replay is None:
        raise ValueError("Only the last launch in a report from `explain` can be followed.")
    return launch.replay(int(block))


def touches_of(launch: LaunchRecord, block: int) -> list[Touch]:
    """Accesses that include the block's, or the first of them if it makes very many."""
    _require_block(launch, block)
    return trace_of(launch, block).touches if launch.touches is None else launch.touches
