"""Runs one submission in worker processes, under time and memory limits."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from cudalearn.exercises.grading.marks import Mark, Settings, Sheet
from cudalearn.exercises.grading.submissions import MEGABYTE, Contents

_POLL_SECONDS = 0.05
_START_SECONDS = 300
_PACKAGE_PARENT = str(Path(__file__).resolve().parents[3])
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _start(request: Path, scratch: Path) -> subprocess.Popen[bytes]:
    # The worker runs elsewhere, and must import this same cudalearn.
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    search = list(map(os.path.abspath, inherited))
    if _PACKAGE_PARENT in (os.getcwd(), *search):
        search.insert(0, _PACKAGE_PARENT)
    environment = os.environ | _ONE_THREAD
    environment |= {
        "CUDALEARN_BACKEND": "sim",
        "CUDALEARN_PROGRESS": str(scratch / "progress.json"),
        "MPLBACKEND": "agg",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(search),
    }
    with (scratch / "stderr").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "cudalearn.exercises.grading.worker", str(request)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            cwd=scratch,
            env=environment,
            # Ctrl-C must reach the grader alone, or it would count against an answer.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )


class _Worker:
    """A running process, with all that it has started."""

    def __init__(self, request: Path, scratch: Path) -> None:
        self.process = _start(request, scratch)
        self._itself = psutil.Process(self.process.pid)
        self._family = {self._itself}

    def _find_family(self) -> None:
        with suppress(psutil.Error):
            self._family.update(self._itself.children(recursive=True))

    def megabytes(self) -> float:
        self._find_family()
        used = 0
        for member in self._family:
            with suppress(psutil.Error):
                used += member.memory_info().rss
        return used / MEGABYTE

    def end(self) -> None:
        self._find_family()
        for member in self._family:
            with suppress(psutil.Error):
                member.kill()
        self.process.wait()


class _Grading:
    def __init__(self, scratch: Path, settings: Settings, stop: threading.Event) -> None:
        self._scratch, self._settings, self._stop = scratch, settings, stop
        self._root = scratch / "submission"
        self._work: dict[str, list[str]] = {}
        self._doing: dict[str, Any] = {}
        self._sheet = Sheet()

    def _note(self, note: str) -> None:
        if note not in self._sheet.notes:  # a new worker reads the file again
            self._sheet.notes.append(note)

    def _record(self, name: str, mark: Mark) -> None:
        best = self._sheet.marks.get(name)
        if best is None or mark.merit > best.merit:
            self._sheet.marks[name] = mark
        for file, names in self._work.items():
            if name in names and (mark.points or file == self._doing["file"]):
                names.remove(name)

    def _hear(self, event: dict[str, Any]) -> None:
        if "mark" in event:
            self._record(event["exercise"], Mark(**event["mark"]))
        elif "note" in event:
            self._note(event["note"])
        elif "done" in event:
            self._work.clear()
        else:
            self._doing = event

    def _watch(self, worker: _Worker, events: Path) -> tuple[str, str]:
        """Follows a worker to its end. Gives the status and reason for what it left unfinished."""
        seconds, megabytes = self._settings.seconds, self._settings.megabytes
        deadline, unread = time.monotonic() + _START_SECONDS, b""
        with events.open("rb") as stream:
            while not self._stop.wait(_POLL_SECONDS):
                status = worker.process.poll()
                *lines, unread = (unread + stream.read()).split(b"\n")
                for line in lines:
                    try:
                        self._hear(json.loads(line))
                    except (ValueError, TypeError, KeyError):
                        return "error", "It wrote into the grader's own file."
                    deadline = time.monotonic() + seconds
                if status is not None:
                    return "error", f"It ended the Python process, with status {status}."
                if worker.megabytes() > megabytes:
                    return "memory", f"It went over the memory limit of {megabytes:,} MiB."
                if time.monotonic() > deadline:
                    return "timeout", f"It went over the time limit of {seconds:g} s."
        raise CancelledError

    def _run_worker(self) -> None:
        events, request = self._scratch / "events", self._scratch / "request.json"
        events.write_bytes(b"")
        order = {
            "supervisor": os.getpid(),
            "settings": asdict(self._settings),
            "root": str(self._root),
            "events": str(events),
            "work": self._work,
        }
        request.write_text(json.dumps(order), encoding="utf-8")
        self._doing, left = {}, self._left()
        worker = _Worker(request, self._scratch)
        try:
            status, reason = self._watch(worker, events)
        finally:
            worker.end()
        # Earlier answers may have left memory or threads behind, so this one gets a clean start.
        deserves_retry = self._left() < left and status != "timeout"
        if self._work and not deserves_retry:
            self._blame(status, reason)

    def _left(self) -> int:
        return sum(map(len, self._work.values()))

    def _blame(self, status: str, reason: str) -> None:
        if not self._doing:  # none of the submission has run, so it must not cost marks
            log = (self._scratch / "stderr").read_text(encoding="utf-8", errors="replace")
            last_line = log.strip().rpartition("\n")[2]
            raise OSError(f"A grading process could not start. {reason} {last_line}".strip())
        file, name = self._doing["file"], self._doing["exercise"]
        if name in self._work[file]:
            self._record(name, Mark(status, reason, self._doing["place"], self._doing["code"]))
        else:
            self._note(f"{file} could not be read to its end. {reason}")
            del self._work[file]

    def _unpack(self, name: str, data: bytes) -> None:
        path = self._root / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except (OSError, ValueError) as error:
            self._note(f"{name} cannot be unpacked: {getattr(error, 'strerror', error)}.")
        else:
            self._work[name] = list(self._settings.exercises)

    def run(self, contents: Contents) -> Sheet:
        self._sheet.notes += contents.notes
        for name, data in contents.files.items():
            self._unpack(name, data)
        while self._left():
            self._run_worker()
        marks = {
            name: self._sheet.marks.get(name)
            or Mark("missing", f'No answer was found: define {name}, or call check("{name}", ...).')
            for name in self._settings.exercises
        }
        return Sheet(marks, self._sheet.notes)


def grade(contents: Contents, settings: Settings, stop: threading.Event) -> Sheet:
    """An answer that hangs or ends its worker loses its own mark, and a new worker goes on."""
    with tempfile.TemporaryDirectory(prefix="cudalearn-", ignore_cleanup_errors=True) as scratch:
        return _Grading(Path(scratch), settings, stop).run(contents)
