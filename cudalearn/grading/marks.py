"""What grading is asked to do, and what it finds."""

from dataclasses import dataclass, field

Points = dict[str, float]
"""What each exercise of an assignment is worth, in the table's order."""


@dataclass(frozen=True)
class Course:
    """The instructor's files of exercises."""

    files: list[str] = field(default_factory=list)
    handouts: dict[str, str] = field(default_factory=dict)
    """What a student has beside a notebook: those files and all that they use, by relative path."""
    digest: str = ""


@dataclass(frozen=True)
class Settings:
    """Everything apart from the submission that can change a verdict."""

    exercises: list[str]
    course: Course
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
    def is_solved(self) -> bool:
        return self.status == "solved"


@dataclass
class Sheet:
    """One submission's marks, and notes on what could not be read."""

    name: str
    seed: int
    marks: dict[str, Mark]
    notes: list[str]

    def earned(self, points: Points) -> Points:
        return {name: worth if self.marks[name].is_solved else 0 for name, worth in points.items()}

    def total(self, points: Points) -> float:
        return added(self.earned(points))

    @property
    def solved(self) -> dict[str, bool]:
        return {name: mark.is_solved for name, mark in self.marks.items()}


def tidy(number: float) -> float:
    """3 for 3.0, and 0.3 for 0.1 + 0.2."""
    rounded = round(float(number), 6)
    return int(rounded) if rounded.is_integer() else rounded


def added(points: Points) -> float:
    return tidy(sum(points.values()))
