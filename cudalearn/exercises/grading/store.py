"""What a run keeps, so that it can go on after an interruption: its seed, and finished marks."""

import hashlib
import json
import secrets
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path
from typing import Any

from cudalearn.exercises.grading.marks import Mark, Settings, Sheet
from cudalearn.exercises.grading.submissions import Contents

VERSION = 1
_SEEDS = 10**9


def write(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Atomically. A file's name or an error's text may hold characters that UTF-8 lacks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_text(text, encoding=encoding, errors="backslashreplace", newline="")
    draft.replace(path)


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


def begin(out: Path, seed: int | None) -> int:
    """The run's seed: the one asked for, that of an interrupted run, or a fresh one."""
    last = _load(out / "run.json", seed=int, finished=bool)
    if seed is None:
        seed = last["seed"] if last and not last["finished"] else secrets.randbelow(_SEEDS)
    _save(out / "run.json", seed=seed, finished=False)
    return seed


def finish(out: Path, seed: int) -> None:
    _save(out / "run.json", seed=seed, finished=True)


@cache
def _own_code() -> str:
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def fingerprint(contents: Contents, settings: Settings) -> str:
    """Changes with anything that could change a mark, cudalearn's own code included."""
    own = [Path(file).read_bytes() for file in settings.own_files]
    parts = (_own_code(), settings, own, contents.files, contents.notes)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def keep(folder: Path, key: str, sheet: Sheet) -> None:
    _save(folder / "marks.json", fingerprint=key, **asdict(sheet))


def kept(folder: Path, key: str) -> Sheet | None:
    path = folder / "marks.json"
    contents = _load(path, fingerprint=str, marks=dict, notes=list)
    if contents is None or contents["fingerprint"] != key:
        return None
    try:
        marks = {
            name: Mark(*(mark[part.name] for part in fields(Mark)))
            for name, mark in contents["marks"].items()
        }
    except (TypeError, KeyError):
        raise _damaged(path) from None
    return Sheet(marks, contents["notes"])
