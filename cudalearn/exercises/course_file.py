"""Reads an instructor's file of exercises, and says what is wrong with it before it is used."""

import runpy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cudalearn.exercises import checking
from cudalearn.exercises.model import Exercise


@contextmanager
def _blaming(path: Path, part: str = "") -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        where = f"{path}{''.join(lines[-1:])}{part}"
        raise ValueError(f"{where}: {type(error).__name__}: {error}") from error


def _try_out(exercise: Exercise) -> None:
    if not exercise.name.isidentifier():
        raise ValueError("its name must be one that a Python function can have.")
    if not isinstance(exercise.chapter, int):
        raise ValueError("its chapter must be a whole number.")
    if not (cases := checking.cases_of(exercise)):
        raise ValueError("it has no cases, so every answer would pass.")
    for case in cases:
        if case.launch is not None and not set(exercise.outputs) <= case.arguments.keys():
            raise ValueError(f"its outputs {exercise.outputs} are not all among its arguments.")
        if len(checking.expected_values(exercise, case)) != len(exercise.outputs):
            raise ValueError("its specification must return one value for each output.")


def load(path: Path) -> list[Exercise]:
    if not path.is_file():
        raise ValueError(f"There is no file of exercises {path}.")
    with _blaming(path):
        found = runpy.run_path(str(path), run_name="own_exercises").get("EXERCISES")
    if not (
        found and isinstance(found, list | tuple) and all(isinstance(e, Exercise) for e in found)
    ):
        raise ValueError(f"{path} must set EXERCISES to a list of one or more Exercise objects.")
    for exercise in found:
        with _blaming(path, f", exercise {exercise.name!r}"):
            _try_out(exercise)
    return list(found)
