"""How tasks, hints, solutions, verdicts and progress look."""

from collections.abc import Container
from dataclasses import dataclass
from html import escape
from inspect import cleandoc
from itertools import groupby

from cudalearn.exercises.model import Case, Exercise
from cudalearn.pictures import panels
from cudalearn.pictures.canvas import Picture
from cudalearn.pictures.source import Markdown, fenced, source_of
from cudalearn.pictures.units import counted


def task(exercise: Exercise) -> Markdown:
    budget = "; ".join(map(str, exercise.budgets))
    parts = [
        f"**Exercise `{exercise.name}`: {exercise.title}**",
        cleandoc(exercise.task),
        fenced(source_of(exercise.specification)),
        f"About {counted(exercise.lines, 'line')}." * bool(exercise.lines)
        + f" Budget: {budget}." * bool(budget)
        + f' Stuck? Run `hint("{exercise.name}")`.' * bool(exercise.hints),
    ]
    return Markdown("\n\n".join(parts))


def hints(exercise: Exercise, count: int) -> Markdown:
    if not exercise.hints:
        return Markdown("This exercise comes without hints.")
    total = len(exercise.hints)
    parts = [
        f"**Hint {k} of {total}.** {cleandoc(text)}"
        for k, text in enumerate(exercise.hints[:count], 1)
    ]
    more = f'`hint("{exercise.name}")` again' if count < total else f'`solution("{exercise.name}")`'
    return Markdown("\n\n".join([*parts, f"Still stuck? Run {more}."]))


def solution(exercise: Exercise) -> Markdown:
    if not exercise.solution:
        return Markdown("This exercise comes without a solution.")
    return Markdown(f"{fenced(source_of(*exercise.solution))}\n\n{cleandoc(exercise.explanation)}")


@dataclass(frozen=True)
class Failure:
    stage: str
    message: str
    kind: str = ""
    """The finding's kind, or the budget's name."""
    picture: Picture | None = None
    blank: bool = False
    """Whether the answer has produced nothing at all, as an untouched starter does."""


@dataclass(frozen=True, repr=False)
class Verdict:
    exercise: Exercise
    inputs_tried: int
    failure: Failure | None = None
    case: Case | None = None

    @property
    def passed(self) -> bool:
        return self.failure is None

    def __bool__(self) -> bool:
        return self.passed

    @property
    def message(self) -> str:
        if self.failure is None:
            within = ", within budget" * bool(self.exercise.budgets)
            return f"Right on all {self.inputs_tried} inputs, with no faults{within}."
        if self.case is None or self.failure.blank or self.failure.kind == "compile-error":
            return self.failure.message
        launch = self.case.launch
        brackets = "" if launch is None else f", launched as [{', '.join(map(str, launch))}]"
        return f"With {self.case.label}{brackets}:\n{self.failure.message}"

    @property
    def _heading(self) -> str:
        return f"{self.exercise.name}: {'solved' if self.passed else 'not solved yet'}"

    def __repr__(self) -> str:
        return f"{self._heading}\n{self.message}"

    def _repr_html_(self) -> str:
        tone = "good" if self.failure is None else "plain" if self.failure.blank else "error"
        picture = (
            self.failure.picture._repr_html_() if self.failure and self.failure.picture else ""
        )
        return panels.sheet(panels.callout(tone, self._heading, self.message) + picture)


@dataclass(frozen=True, repr=False)
class Progress:
    exercises: list[Exercise]
    solved: Container[str]

    def _chapters(self) -> list[tuple[str, list[Exercise]]]:
        groups = [(n, list(group)) for n, group in groupby(self.exercises, lambda e: e.chapter)]
        return [
            (f"Chapter {n}: {sum(e.name in self.solved for e in group)} of {len(group)}", group)
            for n, group in groups
        ]

    def _summary(self) -> str:
        left = [exercise for exercise in self.exercises if exercise.name not in self.solved]
        upcoming = (
            f"Next: {left[0].name}, in chapter {left[0].chapter}."
            if left
            else "That is all of them."
        )
        return (
            f"{len(self.exercises) - len(left)} of {len(self.exercises)} exercises solved. "
            f"{upcoming}"
        )

    def __repr__(self) -> str:
        width, lines = max(len(exercise.name) for exercise in self.exercises), []
        for heading, group in self._chapters():
            lines.append(heading)
            lines += [
                f"  [{'x' if e.name in self.solved else ' '}] {e.name:<{width}}  {e.title}"
                for e in group
            ]
        return "\n".join([*lines, self._summary()])

    def _repr_html_(self) -> str:
        parts = [panels.callout("good", self._summary())]
        for heading, group in self._chapters():
            rows = [
                ["✓" if e.name in self.solved else "○", escape(e.name), escape(e.title)]
                for e in group
            ]
            table = panels.table(
                rows, ["", f"{panels.MONOSPACE};text-align:left", "text-align:left"]
            )
            parts.append(f"<details><summary>{heading}</summary>{table}</details>")
        return panels.sheet("".join(parts))
