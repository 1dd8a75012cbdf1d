"""Finds the submissions among the paths that `grade` is given, and names them."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from cudalearn.grading import canvas

_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Submission:
    name: str
    paths: dict[str, Path]
    """One file or folder or, from Canvas, several files. Each is under its name for the student."""


def folder_name(name: str) -> str:
    """Safe on every file system, and distinct even where case is ignored."""
    if re.fullmatch(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,59}", name):
        return name
    readable = re.sub(r"\W+", "-", name)[:40].strip("-")
    return f"{readable}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}".lstrip("-")


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _entries(path: Path, outputs: Container[Path]) -> list[Path]:
    return [
        entry
        for entry in sorted(path.iterdir())
        if not is_clutter(entry.name) and Path(os.path.realpath(entry)) not in outputs
    ]


def find(paths: list[Path], outputs: Container[Path], *, single: bool) -> list[Submission]:
    """A folder is a class, with one submission an entry, unless `single` says that it is one."""
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise ValueError(f"There is no file or folder {path}.")
        for entry in _entries(path, outputs) if path.is_dir() and not single else [path]:
            found.setdefault(os.path.abspath(entry), entry)
    if not found:
        raise ValueError(f"There are no submissions in {', '.join(map(str, paths))}.")
    students = canvas.students([entry for entry in found.values() if not os.path.isdir(entry)])
    taken = {entry for files in students.values() for entry in files.values()}
    short = {
        entry: Path(whole).name if os.path.isdir(entry) else entry.stem
        for whole, entry in found.items()
        if entry not in taken
    }
    long = {entry.as_posix() for entry in short if entry.as_posix() != short[entry]}
    uses = Counter([*short.values(), *long, *students])
    return [
        *(Submission(name, files) for name, files in students.items()),
        *(
            Submission(name if uses[name] == 1 else entry.as_posix(), {entry.name: entry})
            for entry, name in short.items()
        ),
    ]
