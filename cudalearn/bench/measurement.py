"""Measured times, as they are shown and as they are stored."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any, Literal

from cudalearn.pictures import panels
from cudalearn.pictures.canvas import EMPTY, FAINT, STRONG, Canvas
from cudalearn.pictures.units import duration, plain, three_figures

VERSION = 1
_BAR_WIDTH = 160

Role = Literal["", "peer", "copy"]
"""A row may be a library at the same job, or a plain copy of the same bytes, to compare with."""
_YARDSTICKS = {"peer": "of best peer", "copy": "of a copy"}


@dataclass(frozen=True)
class Row:
    label: str
    seconds: float
    """The median. `low` and `high` are the quartiles."""
    low: float
    high: float
    bytes: int = 0
    flops: int = 0
    role: Role = ""

    @classmethod
    def of(
        cls, label: str, samples: list[float], size: int = 0, flops: int = 0, role: Role = ""
    ) -> "Row":
        low, median, high = (
            float(f"{q:.5g}") for q in statistics.quantiles(samples, method="inclusive")
        )
        return cls(label, median, low, high, size, flops, role)


def stored_keys(text: str, known_version: int) -> dict[str, Any]:
    """A record's or a transcript's keys, without its version."""
    stored = json.loads(text)
    if (version := stored.pop("version")) != known_version:
        raise ValueError(f"This record has format {version}. Upgrade cudalearn to read it.")
    return stored


def _stored(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """Leaves out what is not stored, and the optional keys where they are empty."""
    return {
        key: value
        for key, value in items
        if key not in ("is_live", "lacking") and (value or key not in ("role", "skipped"))
    }


@dataclass(frozen=True, repr=False)
class Measurement:
    experiment: str
    title: str
    rows: list[Row]
    gpu: str
    peak_bytes_per_second: float
    peak_flops: float
    in_device_memory: bool
    date: str
    versions: dict[str, str]
    code: str
    """A hash of the code that was timed."""
    skipped: list[str] = field(default_factory=list)
    """Why each missing peer was left out."""
    is_live: bool = field(default=True, compare=False)
    lacking: str = field(default="there is no GPU here", compare=False)
    """Why a record is shown, if one is."""

    def __getitem__(self, label: str) -> Row:
        return {row.label: row for row in self.rows}[label]

    @property
    def seconds(self) -> float:
        """Of its only row, as an estimate has them."""
        (row,) = self.rows
        return row.seconds

    def ratios(self, row: Row) -> dict[str, float]:
        """The row's speed as a multiple of the fastest peer's, and of a plain copy's."""
        return {
            name: min(times) / row.seconds
            for role, name in _YARDSTICKS.items()
            if (times := [other.seconds for other in self.rows if other.role == role])
        }

    def to_json(self) -> str:
        stored = asdict(self, dict_factory=_stored)
        return json.dumps({"version": VERSION, **stored}, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Measurement":
        stored = stored_keys(text, VERSION)
        rows = [Row(**row) for row in stored.pop("rows")]
        return cls(**stored, rows=rows, is_live=False)

    def _origin(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        if self.is_live:
            origin = f"Measured just now on your {self.gpu}"
        else:
            origin = f"A record, since {self.lacking}: measured on an {self.gpu} on {self.date}"
        return " ".join([f"{origin} ({versions}).", *self.skipped])

    def _columns(self) -> dict[str, list[str]]:
        rows = self.rows
        columns = {
            "": [row.label for row in rows],
            "median": [duration(row.seconds) for row in rows],
            "spread": [f"±{(row.high - row.low) / 2 / row.seconds:.1%}" for row in rows],
            "GB/s": [three_figures(r.bytes / r.seconds / 1e9) if r.bytes else "" for r in rows],
            "of peak": [f"{self._share(r):.0%}" if self._share(r) else "" for r in rows],
            "TFLOP/s": [three_figures(r.flops / r.seconds / 1e12) if r.flops else "" for r in rows],
        }
        for name in self.ratios(rows[0]):
            columns[name] = [
                "" if r.role == "copy" else f"{self.ratios(r)[name]:.2f}×" for r in rows
            ]
        return {name: cells for name, cells in columns.items() if any(cells)}

    def _share(self, row: Row) -> float:
        return self.in_device_memory * row.bytes / row.seconds / self.peak_bytes_per_second

    def __repr__(self) -> str:
        columns = [[name, *map(plain, cells)] for name, cells in self._columns().items()]
        padded = [
            [(cell.rjust if number else cell.ljust)(max(map(len, column))) for cell in column]
            for number, column in enumerate(columns)
        ]
        lines = ("  ".join(row).rstrip() for row in zip(*padded, strict=True))
        return plain("\n".join([self.title, *lines, self._origin()]))

    def _bars(self) -> tuple[str, list[str]]:
        """Bandwidth against the hardware's limit if every row has one, else time."""
        against_peak = all(self._share(row) for row in self.rows)
        longest = max(row.seconds for row in self.rows)
        bars = []
        for row in self.rows:
            share = min(self._share(row), 1) if against_peak else row.seconds / longest
            canvas = Canvas(margin=1)
            canvas.box(0, 0, _BAR_WIDTH, 11, EMPTY, FAINT if against_peak else None, 0.5)
            canvas.box(0, 0, max(share * _BAR_WIDTH, 1), 11, STRONG[0 if against_peak else 1])
            bars.append(canvas.finish(f"bar at {share:.0%}")._repr_html_())
        peak = f"peak is {self.peak_bytes_per_second / 1e9:,.0f} GB/s"
        return peak if against_peak else "time: shorter is better", bars

    def _repr_html_(self) -> str:
        columns = [
            [escape(cell) for cell in (name, *cells)] for name, cells in self._columns().items()
        ]
        heading, bars = self._bars()
        rows = [list(row) for row in zip(*columns, [heading, *bars], strict=True)]
        styles = [
            "text-align:left",
            *["text-align:right;white-space:nowrap"] * (len(columns) - 1),
            "text-align:left",
        ]
        origin = panels.footnote(self._origin())
        return panels.sheet(
            f"<b>{escape(self.title)}</b>{panels.table(rows, styles, {0: EMPTY})}{origin}"
        )
