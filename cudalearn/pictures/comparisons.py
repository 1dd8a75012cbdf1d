"""What `compare` returns: times, limits, and the counters that differ."""

from dataclasses import dataclass, field
from html import escape
from textwrap import fill
from typing import NamedTuple

from cudalearn.pictures import panels
from cudalearn.pictures.canvas import EMPTY
from cudalearn.pictures.estimates import Estimate
from cudalearn.pictures.units import amount, duration, plain, roughly
from cudalearn.sim.estimates import USUAL_FACTOR

_COUNTERS = (
    "device_memory_bytes machine_instructions global_load_sectors global_store_sectors "
    "shared_load_wavefronts shared_store_wavefronts shared_bank_conflicts constant_passes "
    "local_bytes atomic_requests atomic_collisions divergent_branches barriers flops_float64"
).split()
_DIFFERENT = 1.1
_REPEATABLE = 1.02
"""Two measurements of the same launch may differ by this factor."""


class Timed(NamedTuple):
    seconds: float
    low: float
    high: float


def _estimated(estimate: Estimate) -> Timed:
    """Errors partly cancel between similar launches, so two may lie one usual factor apart."""
    narrower = USUAL_FACTOR**0.5
    return Timed(estimate.seconds, estimate.low * narrower, estimate.high / narrower)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    estimates: dict[str, Estimate]
    measured: dict[str, Timed] = field(default_factory=dict)
    """Medians and quartiles, if there is a GPU."""
    gpu: str = ""

    def __getitem__(self, label: str) -> Estimate:
        return self.estimates[label]

    @property
    def _times(self) -> dict[str, Timed]:
        """From the fastest."""
        times = {k: _estimated(estimate) for k, estimate in self.estimates.items()}
        times |= {k: t._replace(high=t.high * _REPEATABLE) for k, t in self.measured.items()}
        return dict(sorted(times.items(), key=lambda item: item[1].seconds))

    @property
    def seconds(self) -> dict[str, float]:
        """Measured if there is a GPU, and from the fastest."""
        return {label: time.seconds for label, time in self._times.items()}

    @property
    def contenders(self) -> list[str]:
        """The fastest, and all that cannot be told from it."""
        times = self._times
        best = next(iter(times.values()))
        return [label for label, time in times.items() if time.low <= best.high]

    @property
    def fastest(self) -> str | None:
        """None if it is too close to call."""
        best, *rivals = self.contenders
        return None if rivals else best

    @property
    def verdict(self) -> str:
        if self.fastest is None:
            *others, last = (f"`{label}`" for label in self.contenders)
            return f"It is too close to call between {', '.join(others)} and {last}."
        (best, least), (second, more), *_ = self.seconds.items()
        return f"`{best}` is the fastest: about {amount(more / least)} times as fast as `{second}`."

    def _rows(self) -> list[list[str]]:
        estimates, seconds = self.estimates.values(), self.seconds
        rows = [["", *self.estimates]]
        if self.measured:
            rows.append(["measured", *(duration(time.seconds) for time in self.measured.values())])
        slower = (seconds[label] / min(seconds.values()) for label in self.estimates)
        rows += [
            ["estimated", *(roughly(each.seconds) for each in estimates)],
            ["likely", *(f"{roughly(each.low)} to {roughly(each.high)}" for each in estimates)],
            ["against the fastest", *(f"{amount(ratio)}×" for ratio in slower)],
            ["limited by", *(each.limit for each in estimates)],
        ]
        for name in _COUNTERS:
            counts = [each.counters.get(name, 0) for each in estimates]
            if max(counts) > _DIFFERENT * min(counts):
                rows.append([name.replace("_", " "), *map(amount, counts)])
        return rows

    def _footnotes(self) -> list[str]:
        origin = "These are estimates for an H100, not measurements."
        if self.measured:
            origin = f"Measured just now on your {self.gpu}. The rest are estimates for an H100."
        doubts = dict.fromkeys(doubt for each in self.estimates.values() for doubt in each.doubts)
        return [origin, *doubts]

    def __repr__(self) -> str:
        columns = list(zip(*([plain(cell) for cell in row] for row in self._rows()), strict=True))
        padded = [
            [(cell.rjust if number else cell.ljust)(max(map(len, column))) for cell in column]
            for number, column in enumerate(columns)
        ]
        lines = ("   ".join(row) for row in zip(*padded, strict=True))
        return plain("\n".join([self.verdict, *lines, fill(" ".join(self._footnotes()), 96)]))

    def _repr_html_(self) -> str:
        rows, seconds = [list(map(escape, row)) for row in self._rows()], self.seconds
        shares = {label: seconds[label] / max(seconds.values()) for label in self.estimates}
        bars = (panels.bar(share, label not in self.contenders) for label, share in shares.items())
        rows.insert(1, ["time", *bars])
        table = panels.table(rows, ["text-align:left"] * len(rows[0]), {0: EMPTY})
        footnote = panels.footnote(" ".join(self._footnotes()))
        return panels.sheet(f"<b>{panels.prose(self.verdict)}</b>{table}{footnote}")
