"""What the simulator tells a learner about a program, and the exception that carries it."""

import linecache
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cudalearn.sim import line_numbers

Severity = Literal["error", "warning", "advice"]

# In order of what to mend first: a race often causes the uninitialised read beside it.
FAULT_KINDS = (
    "compile-error",
    "launch-config",
    "race",
    "out-of-bounds",
    "misaligned-access",
    "divergent-barrier",
    "warp-mask",
    "endless-loop",
    "uninitialized-read",
)
_SEVERITIES = ("error", "warning", "advice")


@dataclass(frozen=True)
class Site:
    """A line of source. Its text is kept because a notebook cell may be edited later."""

    file: str
    line: int
    text: str = field(default="", compare=False)

    @classmethod
    def at(cls, file: str, line: int) -> "Site":
        return cls(file, line, linecache.getline(file, line).strip())

    @property
    def shown_line(self) -> int:
        return line_numbers.shown(self.file, self.line)


@dataclass(frozen=True)
class Finding:
    """A mistake, or a piece of advice, tied to a line."""

    kind: str
    severity: Severity
    site: Site
    message: str

    @property
    def is_fault(self) -> bool:
        return self.kind in FAULT_KINDS

    def __str__(self) -> str:
        return self.message


def by_urgency(findings: Iterable[Finding]) -> list[Finding]:
    def urgency(finding: Finding) -> tuple[int, int]:
        rank = FAULT_KINDS.index(finding.kind) if finding.is_fault else len(FAULT_KINDS)
        return _SEVERITIES.index(finding.severity), rank

    return sorted(findings, key=urgency)


def compose(headline: str, evidence: Sequence[tuple[str, Site]], cure: str) -> str:
    """The shape of every message: what happened, who did it on which line, and what to do."""
    width = max((len(who) for who, _ in evidence), default=0)
    digits = max((len(str(site.shown_line)) for _, site in evidence), default=0)
    gap = "   " * bool(width)
    rows = [
        f"  {who:<{width}}{gap}line {site.shown_line:<{digits}}   {site.text}".rstrip()
        for who, site in evidence
    ]
    return "\n".join([headline, *rows, cure])


class KernelError(Exception):
    """Raised by the simulator for findings of severity "error", which `findings` holds."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n\n".join(finding.message for finding in self.findings)

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through the simulator's insides.
        return f"KernelError: {self}".splitlines()
