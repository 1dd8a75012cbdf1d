"""Exercises: their tasks, hints and solutions, how answers are checked, and progress."""

from collections import Counter
from os import PathLike
from pathlib import Path
from typing import Any

from cudalearn.exercises import catalogue, checking, displays, progress_file
from cudalearn.exercises.model import Blank, Budget, Case, Deadline, Exercise
from cudalearn.exercises.verdicts import Verdict
from cudalearn.pictures.source import Markdown

__all__ = [
    "Blank",
    "Budget",
    "Case",
    "Deadline",
    "Exercise",
    "add_exercises",
    "check",
    "exercise",
    "hint",
    "progress",
    "solution",
]

_hints_seen: Counter[str] = Counter()


def add_exercises(path: str | PathLike[str]) -> None:
    """Runs a Python file, and makes its `EXERCISES` known to `check` and the rest."""
    catalogue.add(Path(path))


def exercise(name: str) -> Markdown:
    """Shows an exercise's task."""
    return displays.task(catalogue.find(name))


def check(name: str, answer: Any) -> Verdict:
    """Tries an answer on the simulator, and shows the first thing to mend. Records a pass."""
    verdict = checking.judge(catalogue.find(name), answer)
    if verdict.passed:
        progress_file.record(name)
    return verdict


def hint(name: str, stage: int | None = None) -> Markdown:
    """Shows one more hint each time it is called, or all up to `stage`."""
    found = catalogue.find(name)
    if stage is not None and stage < 1:
        raise ValueError(f"Hints are numbered from 1, not {stage}.")
    _hints_seen[name] = min(stage or _hints_seen[name] + 1, len(found.hints))
    return displays.hints(found, _hints_seen[name])


def solution(name: str) -> Markdown:
    """Shows a solution, and why it works."""
    return displays.solution(catalogue.find(name))


def progress() -> displays.Progress:
    """Shows what is solved in this folder, and what is next."""
    return displays.Progress(
        catalogue.all_exercises(), progress_file.solved(progress_file.location())
    )
