"""Which exercises a run grades, what each is worth, and where its marks belong."""

import math
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from cudalearn.exercises import catalogue
from cudalearn.exercises.model import Exercise
from cudalearn.grading.marks import Points, tidy
from cudalearn.grading.store import Store

DEFAULT_FOLDER = Path("grading")
_MOST_NAMED = 3


@dataclass(frozen=True)
class Assignment:
    exercises: list[Exercise]
    label: str
    """For the names of files."""

    @property
    def names(self) -> list[str]:
        return [exercise.name for exercise in self.exercises]

    def points(self, given: Points) -> Points:
        return {e.name: tidy(given.get(e.name, e.points)) for e in self.exercises}

    def parse_points(self, options: list[str]) -> Points:
        points = {}
        for option in options:
            name, _, number = option.partition("=")
            try:
                worth = float(number)
            except ValueError:
                worth = math.nan
            if not 0 <= worth < math.inf:
                raise ValueError(f"--points takes NAME=NUMBER, such as add_ten=2, not {option!r}.")
            if catalogue.find(name.strip()).name not in self.names:
                raise ValueError(f"--points names {name}, which is not being graded.")
            points[name.strip()] = worth
        return points

    def _first_with_room(self, parent: Path) -> Store:
        endings = ("" if number == 1 else f"-{number}" for number in count(1))
        stores = (Store(parent / f"{self.label}{ending}") for ending in endings)
        return next(store for store in stores if store.has_room_for(self.names))

    def store(self, out: Path | None) -> Store:
        """A second assignment gets a folder of its own, unless the folder was asked for by name."""
        if (store := Store(out or DEFAULT_FOLDER)).has_room_for(self.names):
            return store
        if out is not None:
            other = self._first_with_room(out).folder
            raise ValueError(
                f"{out} holds the marks of another assignment. Leave them, and give --out {other}"
            )
        # The same exercises can be chosen in several ways, so the label may have been another.
        beside = (Store(run.parent) for run in sorted(DEFAULT_FOLDER.glob("*/run.json")))
        holding = next((store for store in beside if store.sheets(self.names)), None)
        return holding or self._first_with_room(DEFAULT_FOLDER)


def choose(chapters: list[int], only: list[str]) -> Assignment:
    everything = catalogue.all_exercises()
    known = sorted({exercise.chapter for exercise in everything})
    if unknown := set(chapters) - set(known):
        listed = ", ".join(map(str, known))
        raise ValueError(f"Chapter {min(unknown)} has no exercises. These have: {listed}.")
    for exercise in map(catalogue.find, only):
        if chapters and exercise.chapter not in chapters:
            raise ValueError(
                f"{exercise.name} is in chapter {exercise.chapter}. Leave out --chapter."
            )
    chosen = [e for e in everything if e.chapter in (chapters or known)]
    if only:
        chosen = [exercise for exercise in chosen if exercise.name in only]
        return Assignment(chosen, "-".join(["only", *(e.name for e in chosen[:_MOST_NAMED])]))
    numbers = "-".join(map(str, sorted(set(chapters))))
    return Assignment(chosen, f"chapter-{numbers}" if chapters else "all-chapters")
