"""The file that remembers solved exercises: {"version": 1, "solved": {name: time}}."""

import json
import os
import sys
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from cudalearn.files import write_atomically

VERSION = 1
_LOCK_SECONDS = 10


def location() -> Path:
    return Path(os.environ.get("CUDALEARN_PROGRESS") or "cudalearn-progress.json")


class _NewerFormatError(OSError):
    pass


def _read(path: Path) -> dict[str, Any] | None:
    """The file's contents, or None if it is damaged."""
    try:
        contents = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {"version": VERSION, "solved": {}}
    except (ValueError, RecursionError):
        return None
    if not isinstance(contents, dict) or not isinstance(contents.get("version"), int):
        return None
    if contents["version"] > VERSION:
        raise _NewerFormatError(f"{path} was written by a newer cudalearn. Upgrade to use it")
    return contents if isinstance(contents.get("solved"), dict) else None


def _say(message: str) -> None:
    print(f"cudalearn: {message}", file=sys.stderr)


def solved(path: Path) -> set[str]:
    try:
        contents = _read(path)
    except OSError as error:
        _say(f"progress cannot be read: {error}.")
        return set()
    if contents is None:
        _say(
            f"{path} is damaged. It will be set aside, not overwritten, when you next solve an "
            "exercise."
        )
    return set(contents["solved"]) if contents else set()


def _set_aside(path: Path) -> None:
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    path.rename(kept)
    _say(f"{path} was damaged, so it is kept as {kept.name} and a new one is started.")


def record(name: str) -> None:
    """Notes a solved exercise. Trouble with the file is reported, but never spoils the check."""
    path = location()
    try:
        with FileLock(f"{path}.lock", timeout=_LOCK_SECONDS):
            if (contents := _read(path)) is None:
                _set_aside(path)
                contents = {"version": VERSION, "solved": {}}
            contents["solved"].setdefault(name, datetime.now(UTC).isoformat(timespec="seconds"))
            write_atomically(path, (json.dumps(contents, indent=1) + "\n").encode())
    except OSError as error:
        _say(f"your answer is right, but progress was not saved: {error}.")
