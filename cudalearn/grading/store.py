"""The folder that holds one assignment's marks and feedback, from every run on it."""

import hashlib
import html
import json
import re
import secrets
import shutil
from dataclasses import asdict, fields
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from cudalearn.files import write_atomically
from cudalearn.grading.contents import Contents
from cudalearn.grading.marks import Mark, Points, Settings, Sheet
from cudalearn.grading.submissions import folder_name

VERSION = 1
_SEEDS = 10**9


def write(path: Path, text: str) -> None:
    """A file's name or an error's text may hold characters that UTF-8 lacks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode("utf-8", "backslashreplace"))


def _save(path: Path, **contents: Any) -> None:
    write(path, json.dumps({"version": VERSION, **contents}, indent=1) + "\n")


def _damaged(path: Path) -> ValueError:
    return ValueError(
        f"{path} is damaged, or is not from cudalearn grade. Move it, or change --out."
    )


def _load(path: Path, **keys: type) -> dict[str, Any] | None:
    try:
        contents = json.loads(path.read_bytes())
        is_newer = contents["version"] > VERSION
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError):
        raise _damaged(path) from None
    if is_newer:
        raise ValueError(f"{path} was written by a newer cudalearn. Upgrade, or change --out.")
    if not all(isinstance(contents.get(key), sort) for key, sort in keys.items()):
        raise _damaged(path)
    return contents


@cache
def _own_code() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def fingerprint(contents: Contents, settings: Settings) -> str:
    """Changes with anything that could change a verdict, cudalearn's own code included."""
    files = {name: hashlib.sha256(data).digest() for name, data in contents.files.items()}
    parts = (_own_code(), settings, files, contents.notes)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _name_and_seed(folder: Path, run_seed: int) -> dict[str, Any]:
    """For a `marks.json` that lacks them. The page beside it has both."""
    path = folder / "feedback.html"
    page = path.read_text(encoding="utf-8") if path.exists() else ""
    found = re.search(r"<h1>(.*?)</h1>.*? from seed (\d+)", page, re.DOTALL)
    name, seed = (html.unescape(found[1]), int(found[2])) if found else (folder.name, run_seed)
    return {"name": name, "seed": seed}


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._run = _load(folder / "run.json", seed=int, finished=bool) or {}
        self._kept = dict(map(self._read, sorted(folder.glob("students/*/marks.json"))))

    def _read(self, path: Path) -> tuple[str, tuple[str, Sheet]]:
        contents = _load(path, fingerprint=str, marks=dict, notes=list) or {}
        if "name" not in contents:
            contents |= _name_and_seed(path.parent, self._run.get("seed", 0))
        try:
            marks = {
                name: Mark(*(mark[part.name] for part in fields(Mark)))
                for name, mark in contents["marks"].items()
            }
            sheet = Sheet(contents["name"], contents["seed"], marks, contents["notes"])
        except (TypeError, KeyError):
            raise _damaged(path) from None
        return path.parent.name, (contents["fingerprint"], sheet)

    def sheets(self, exercises: list[str]) -> list[Sheet]:
        return [sheet for _, sheet in self._kept.values() if sheet.marks.keys() == set(exercises)]

    def has_room_for(self, exercises: list[str]) -> bool:
        return not self._kept or bool(self.sheets(exercises))

    @property
    def points_given(self) -> Points:
        """By `--points`, in any run so far."""
        return dict(self._run.get("points given", {}))

    def is_reported_with(self, points: Points) -> bool:
        return bool(self._run.get("points", dict.fromkeys(points, 1)) == points)

    def _update_run(self, changes: dict[str, Any]) -> None:
        self._run |= changes
        _save(self.folder / "run.json", **self._run)

    def begin(self, seed: int | None, points_given: Points) -> int:
        """The run's seed: the one asked for, that of an interrupted run, or a fresh one."""
        if seed is None:
            is_interrupted = self._run and not self._run["finished"]
            seed = self._run["seed"] if is_interrupted else secrets.randbelow(_SEEDS)
        self._update_run({"seed": seed, "finished": False, "points given": points_given})
        return seed

    def finish(self, points: Points) -> None:
        self._update_run({"finished": True, "points": points})

    def folder_of(self, name: str) -> Path:
        return self.folder / "students" / folder_name(name)

    def kept(self, name: str) -> tuple[str, Sheet] | None:
        """A submission's fingerprint and marks."""
        return self._kept.get(folder_name(name))

    def keep(self, key: str, sheet: Sheet) -> None:
        """Marks that differ from these move to a folder of their own, with their feedback."""
        folder, old = self.folder_of(sheet.name), self.kept(sheet.name)
        if old and old[1].solved != sheet.solved:
            names = (folder / "earlier" / str(number) for number in count(1))
            target = next(name for name in names if not name.exists())
            shutil.copytree(folder, target, ignore=shutil.ignore_patterns("earlier"))
        _save(folder / "marks.json", fingerprint=key, **asdict(sheet))
        self._kept[folder.name] = key, sheet
