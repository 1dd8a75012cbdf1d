"""Finds submissions, and reads their code from files, folders and zips within size limits."""

import hashlib
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

MEGABYTE = 2**20
FILE_BYTES = 20 * MEGABYTE
ARCHIVE_BYTES = 100 * MEGABYTE
TOTAL_BYTES = 100 * MEGABYTE
MOST_FILES = 200
CODE = (".ipynb", ".py")
READABLE = (*CODE, ".zip")
_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path

    @property
    def folder_name(self) -> str:
        """Safe on every file system, and distinct even where case is ignored."""
        if re.fullmatch(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,59}", self.name):
            return self.name
        readable = re.sub(r"\W+", "-", self.name)[:40].strip("-")
        return f"{readable}-{hashlib.sha256(os.fsencode(self.name)).hexdigest()[:8]}".lstrip("-")


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _entries(path: Path, outputs: Container[Path]) -> list[Path]:
    return [
        entry
        for entry in sorted(path.iterdir())
        if not _is_clutter(entry.name) and Path(os.path.realpath(entry)) not in outputs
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
    short = {
        entry: Path(whole).name if os.path.isdir(entry) else entry.stem
        for whole, entry in found.items()
    }
    uses = Counter([*short.values(), *{e.as_posix() for e in short if e.as_posix() != short[e]}])
    return [
        Submission(name if uses[name] == 1 else entry.as_posix(), entry)
        for entry, name in short.items()
    ]


class _TooMuchError(Exception):
    pass


@dataclass
class Contents:
    files: dict[str, bytes] = field(default_factory=dict)
    """By relative path."""
    notes: list[str] = field(default_factory=list)
    _bytes_read: int = 0

    def _add(self, name: str, opener: Callable[[], IO[bytes]]) -> None:
        if len(self.files) == MOST_FILES:
            raise _TooMuchError(f"{MOST_FILES} notebooks and .py files")
        try:
            with opener() as stream:
                data = stream.read(FILE_BYTES + 1)  # an archive's stated sizes may be false
        except Exception as error:  # each decompressor has errors of its own
            self.notes.append(f"{name} cannot be read: {error}.")
            return
        self._bytes_read += len(data)
        if self._bytes_read > TOTAL_BYTES:
            raise _TooMuchError(f"{TOTAL_BYTES // MEGABYTE} MiB of notebooks and .py files")
        if len(data) > FILE_BYTES:
            self.notes.append(
                f"{name} was not read: the limit for a file is {FILE_BYTES // MEGABYTE} MiB. "
                "Clear its outputs."
            )
        else:
            self.files[name] = data

    def _add_archive(self, name: str, path: Path) -> None:
        if path.stat().st_size > ARCHIVE_BYTES:
            self.notes.append(
                f"{name} was not read: the limit for a zip is {ARCHIVE_BYTES // MEGABYTE} MiB."
            )
            return
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                inner = PurePosixPath(member.filename.replace("\\", "/"))
                suffix = inner.suffix.lower()
                if member.is_dir() or suffix not in READABLE:
                    continue
                if inner.is_absolute() or any(part == ".." or ":" in part for part in inner.parts):
                    self.notes.append(f"{inner} was not read: its path leads out of {name}.")
                elif any(map(_is_clutter, inner.parts)):
                    continue
                elif suffix == ".zip":
                    self.notes.append(f"{inner} was not read: it is a zip inside {name}.")
                else:
                    self._add(f"{name}/{inner}", partial(archive.open, member))

    def _add_file(self, name: str, path: Path) -> None:
        try:
            if not path.is_file():
                self.notes.append(f"{name} was not read: it is no ordinary file.")
            elif path.suffix.lower() == ".zip":
                self._add_archive(name, path)
            elif path.suffix.lower() in CODE:
                self._add(name, lambda: path.open("rb"))
            else:
                self.notes.append(f"{name} is not a notebook (.ipynb), a .py file or a zip.")
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
            self.notes.append(f"{name} cannot be read: {error}.")

    def _add_folder(self, root: Path, skipped: Container[Path]) -> None:
        for folder, inner, names in os.walk(root, onerror=lambda e: self.notes.append(f"{e}.")):
            inner[:] = sorted(name for name in inner if not _is_clutter(name))
            for path in (Path(folder, name) for name in sorted(names) if not _is_clutter(name)):
                name = path.relative_to(root).as_posix()
                if path.suffix.lower() not in READABLE:
                    continue
                if path.is_symlink():  # it could lead to another student's work
                    self.notes.append(f"{name} was not read: it is a link.")
                elif path.resolve() not in skipped:
                    self._add_file(name, path)


def read(path: Path, skipped: Container[Path] = ()) -> Contents:
    contents = Contents()
    try:
        if os.path.isdir(path):
            contents._add_folder(path, skipped)
        else:
            contents._add_file(path.name, path)
    except _TooMuchError as limit:
        contents.notes.append(f"The rest was not read: the limit for a submission is {limit}.")
    if not contents.files and not contents.notes:
        contents.notes.append("There is no notebook (.ipynb) or .py file in it.")
    return contents
