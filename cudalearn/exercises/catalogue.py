"""The one ordered list of exercises."""

import difflib
import importlib
import pkgutil
from functools import cache

from cudalearn.exercises import chapters
from cudalearn.exercises.model import Exercise


@cache
def all_exercises() -> list[Exercise]:
    """Every module below `chapters` lists its own in `EXERCISES`, in the notebook's order."""
    modules = pkgutil.iter_modules(chapters.__path__, f"{chapters.__name__}.")
    found = [e for module in modules for e in importlib.import_module(module.name).EXERCISES]
    return sorted(found, key=lambda exercise: exercise.chapter)


def find(name: str) -> Exercise:
    by_name = {exercise.name: exercise for exercise in all_exercises()}
    if not isinstance(name, str):
        raise TypeError('The exercise\'s name comes first, in quotes: check("name", answer).')
    if name not in by_name:
        close = difflib.get_close_matches(name, by_name, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "progress() lists them."
        raise ValueError(f"There is no exercise called {name!r}. {advice}")
    return by_name[name]
