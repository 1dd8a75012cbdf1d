"""What grading is asked to do, and what it finds."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Settings:
    """Everything apart from the submission that can change a mark."""

    exercises: list[str]
    own_files: list[str]
    seed: int
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Mark:
    status: str
    """solved, wrong, error, timeout, memory, blank or missing."""
    reason: str
    place: str = ""
    code: str = ""
    picture: str = ""
    """SVG."""

    @property
    def points(self) -> int:
        return int(self.status == "solved")

    @property
    def merit(self) -> int:
        """Which of several files' answers to report: a real attempt beats an untouched starter."""
        return {"solved": 3, "blank": 1, "missing": 0}.get(self.status, 2)


@dataclass
class Sheet:
    """One submission's marks, and notes on what could not be read."""

    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(mark.points for mark in self.marks.values())
