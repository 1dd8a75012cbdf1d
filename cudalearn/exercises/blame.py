"""Tells a mistake in an exercise from a mistake in the answer."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from cudalearn.exercises.model import Origin


class ExerciseError(ValueError):
    """The exercise's own code failed, so there is no verdict."""


@contextmanager
def authors_code(origin: Origin | None, part: str = "") -> Iterator[None]:
    """Surrounds code that belongs to an exercise, and runs a course's in its own folder."""
    try:
        with origin.neighbours.entered() if origin else nullcontext():
            yield
    except (MemoryError, ExerciseError):
        raise
    except (Exception, SystemExit) as error:
        where = "cudalearn"
        if origin:
            frames = traceback.extract_tb(error.__traceback__)
            own = [f for f in frames if Path(f.filename).parent == origin.file.parent]
            where = f"{own[-1].filename}, line {own[-1].lineno}" if own else str(origin.file)
        place = ", ".join(filter(None, (where, part)))
        raise ExerciseError(f"{place}: {type(error).__name__}: {error}") from error
