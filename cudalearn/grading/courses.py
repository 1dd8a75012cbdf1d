"""Loads an instructor's files for grading, and finds all that they use."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from cudalearn.exercises import catalogue
from cudalearn.grading.contents import FILE_BYTES
from cudalearn.grading.marks import Course

_INSTALLED = (sys.prefix, sys.base_prefix, Path(__file__).parents[1], "/proc", "/sys", "/dev")
_watchers: list[set[Path]] = []


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if _watchers and event == "open" and not isinstance(arguments[0], int):
        _watchers[-1].add(Path(os.fsdecode(arguments[0])).absolute())


@cache
def _start_watching() -> None:
    sys.addaudithook(_note_opening)  # a hook cannot be removed again


@contextmanager
def _opened_files() -> Iterator[set[Path]]:
    _start_watching()
    _watchers.append(set())
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


def _is_the_courses(path: Path, folder: Path) -> bool:
    if not path.is_file() or {"__pycache__", "site-packages"} & set(path.parts):
        return False
    return not any(path.is_relative_to(p) and not folder.is_relative_to(p) for p in _INSTALLED)


def load(files: list[Path]) -> Course:
    catalogue.all_exercises()  # what the shipped ones open is no part of a course
    handouts, digest = {}, hashlib.sha256()
    for file in map(Path.resolve, files):
        with _opened_files() as opened:
            origin = catalogue.add(file)[0].origin
        modules = origin.neighbours.modules.values() if origin else ()
        imported = {Path(path) for m in modules if (path := getattr(m, "__file__", None))}
        for path in sorted(
            p for p in {file, *opened, *imported} if _is_the_courses(p, file.parent)
        ):
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
            is_inside = path.is_relative_to(file.parent) and ".." not in path.parts
            if is_inside and path.stat().st_size <= FILE_BYTES:
                handouts[path.relative_to(file.parent).as_posix()] = str(path)
    return Course([str(file.resolve()) for file in files], handouts, digest.hexdigest())
