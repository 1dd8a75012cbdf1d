"""Runs one submission in worker processes, under time and memory limits."""

import json
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cudalearn.exercises.blame import ExerciseError
from cudalearn.grading.contents import Contents, is_code
from cudalearn.grading.marks import Mark, Settings, Sheet
from cudalearn.grading.processes import Worker

_POLL_SECONDS = 0.05
_START_SECONDS = 300
_MOST_OPTIONAL_STOPS = 3
_SPARE_STOPS = 10
_MOST_HINTS = 3


@dataclass(frozen=True)
class Supervisor:
    settings: Settings
    lessons: list[str]
    stop: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def _grading(self) -> Iterator["_Grading"]:
        with tempfile.TemporaryDirectory(prefix="cudalearn-", ignore_cleanup_errors=True) as folder:
            yield _Grading(Path(folder).resolve(), self)

    def try_solutions(self) -> None:
        """Raises ExerciseError unless the course's own solutions pass."""
        with self._grading() as grading:
            if trouble := grading.run_worker():
                raise ExerciseError(f"The course's own solutions cannot be judged. {trouble[1]}")

    def grade(self, name: str, contents: Contents) -> Sheet:
        """What hangs or ends its worker is left out, and a new worker goes on without it."""
        with self._grading() as grading:
            try:
                return grading.run(name, contents)
            except ExerciseError as error:
                raise ExerciseError(f"{error} (while grading {name})") from None


class _Grading:
    def __init__(self, scratch: Path, supervisor: Supervisor) -> None:
        self._scratch, self._supervisor, self._settings = scratch, supervisor, supervisor.settings
        self._root = scratch / "submission"
        self._files: list[str] = []
        self._best: dict[str, tuple[list[int], Mark]] = {}
        # Dictionaries, since a new worker says the same again.
        self._notes: dict[str, None] = {}
        self._hints: dict[str, None] = {}
        self._stopped: dict[str, tuple[str, str]] = {}
        self._task: dict[str, Any] = {}
        self._suspect: str | None = None
        self._optional_stops = 0

    def _hear(self, event: dict[str, Any]) -> None:
        if "task" in event:
            self._task = event
        elif "mark" in event:
            best = self._best.get(event["exercise"])
            if best is None or event["merit"] > best[0]:
                self._best[event["exercise"]] = event["merit"], Mark(**event["mark"])
        elif "note" in event:
            self._notes[event["note"]] = None
        elif "hint" in event:
            self._hints[event["hint"]] = None
        else:
            self._files.remove(event["finished"])

    def _watch(self, worker: Worker, events: Path) -> tuple[str, str] | None:
        """Follows a worker to its end. Gives the status and reason if it did not finish."""
        seconds, megabytes = self._settings.seconds, self._settings.megabytes
        deadline, unread = time.monotonic() + _START_SECONDS, b""
        with events.open("rb") as stream:
            while not self._supervisor.stop.wait(_POLL_SECONDS):
                status = worker.process.poll()
                *lines, unread = (unread + stream.read()).split(b"\n")
                for line in lines:
                    try:
                        if "done" in (event := json.loads(line)):
                            return None
                        if not (mistake := event.get("mistake")):
                            self._hear(event)
                    except (ValueError, TypeError, KeyError, AttributeError):
                        return "error", "It wrote into the grader's own file."
                    if mistake:
                        raise ExerciseError(mistake)
                    deadline = time.monotonic() + event.get("seconds", seconds)
                if status is not None:
                    return "error", f"It ended the Python process, with status {status}."
                if worker.megabytes() > megabytes:
                    return "memory", f"It went over the memory limit of {megabytes:,} MiB."
                if time.monotonic() > deadline:
                    return "timeout", f"It went over the time limit of {seconds:g} s."
        raise CancelledError

    def run_worker(self) -> tuple[str, str] | None:
        events, request = self._scratch / "events", self._scratch / "request.json"
        events.write_bytes(b"")
        solved = {name for name, (_, mark) in self._best.items() if mark.is_solved}
        order = {
            "supervisor": os.getpid(),
            "root": str(self._root),
            "events": str(events),
            "course": self._settings.course.files,
            "seed": self._settings.seed,
            "seconds": self._settings.seconds,
            "lessons": self._supervisor.lessons,
            "files": self._files,
            "open": [name for name in self._settings.exercises if name not in solved],
            "stopped": self._stopped,
            "is_lean": self._suspect is not None or self._optional_stops >= _MOST_OPTIONAL_STOPS,
        }
        request.write_text(json.dumps(order), encoding="utf-8")
        self._task = {}
        worker = Worker(request, self._scratch)
        try:
            trouble = self._watch(worker, events)
        finally:
            worker.end()
        if trouble and not self._task:  # none of the submission has run, so it must not cost marks
            log = (self._scratch / "stderr").read_text(encoding="utf-8", errors="replace")
            last_line = log.strip().rpartition("\n")[2]
            raise OSError(f"A grading process could not start. {trouble[1]} {last_line}".strip())
        return trouble

    def _blame(self, status: str, reason: str) -> None:
        key, file = self._task["task"], self._files[0]
        if self._task["is_optional"]:
            self._optional_stops += 1
        elif status != "timeout" and key != self._suspect:
            # Other code may have left memory or threads behind, so this gets a try without it.
            self._suspect = key
            return
        elif key == self._suspect:
            self._suspect = None
        if key == file or key in self._stopped:
            self._notes[f"{self._files.pop(0)} could not be read to its end. {reason}"] = None
        self._stopped[key] = status, reason

    def _unpack(self, contents: Contents) -> None:
        for name, data in contents.files.items():
            try:
                (self._root / name).parent.mkdir(parents=True, exist_ok=True)
                (self._root / name).write_bytes(data)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", error)
                self._notes[f"{name} cannot be unpacked: {reason}."] = None
            else:
                self._files += [name] * is_code(name)
        for folder in {(self._root / name).parent for name in self._files}:
            for name, source in self._settings.course.handouts.items():
                if not (folder / name).exists():
                    with suppress(OSError):  # a student's file is where its folder would be
                        (folder / name).parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(source, folder / name)

    def _missing(self, name: str) -> Mark:
        return Mark("missing", f'No answer was found: define {name}, or call check("{name}", ...).')

    def run(self, name: str, contents: Contents) -> Sheet:
        self._notes = dict.fromkeys(contents.notes)
        self._unpack(contents)
        exercises = self._settings.exercises
        for _ in range(4 * len(exercises) + _SPARE_STOPS):
            if not self._files or (trouble := self.run_worker()) is None or not self._files:
                break
            self._blame(*trouble)
        else:
            self._notes["The rest was not run: its code had to be stopped too often."] = None
        marks = {e: self._best[e][1] if e in self._best else self._missing(e) for e in exercises}
        hints = list(self._hints)[:_MOST_HINTS] * any(e not in self._best for e in exercises)
        return Sheet(name, self._settings.seed, marks, [*self._notes, *hints])
