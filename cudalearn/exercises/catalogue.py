"""The one ordered list of exercises."""

import difflib
from functools import cache
from pathlib import Path

from cudalearn import topics
from cudalearn.exercises import course_file
from cudalearn.exercises.model import Exercise

_added: dict[Path, list[Exercise]] = {}


@cache
def _shipped() -> list[Exercise]:
    return [exercise for exercise, _ in topics.collect("exercises")]


def all_exercises() -> list[Exercise]:
    found = [*_shipped(), *(e for added in _added.values() for e in added)]
    return sorted(found, key=lambda exercise: exercise.chapter)


def add(path: Path) -> list[Exercise]:
    """Adds an instructor's exercises, in place of any that the same file gave before."""
    exercises, key = course_file.load(path), path.resolve()
    others = [e for file, added in _added.items() if file != key for e in added]
    taken = {exercise.name for exercise in [*_shipped(), *others]}
    for exercise in exercises:
        if exercise.name in taken:
            raise ValueError(f"{path}: there is already an exercise called {exercise.name!r}.")
        taken.add(exercise.name)
    _added[key] = exercises
    return exercises


def find(name: str) -> Exercise:
    by_name = {exercise.name: exercise for exercise in all_exercises()}
    if not isinstance(name, str):
        raise TypeError('The exercise\'s name comes first, in quotes: check("name", answer).')
    if name not in by_name:
        close = difflib.get_close_matches(name, by_name, n=1)
        advice = (
            f"Did you mean {close[0]!r}?"
            if close
            else "progress() and `cudalearn exercises` list them."
        )
        raise ValueError(f"There is no exercise called {name!r}. {advice}")
    return by_name[name]
