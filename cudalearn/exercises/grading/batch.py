"""Grades a class in parallel, and keeps each submission's results as soon as they are known."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from cudalearn.exercises import catalogue
from cudalearn.exercises.grading import reports, store, submissions, supervisor
from cudalearn.exercises.grading.marks import Settings, Sheet
from cudalearn.exercises.model import Exercise


@dataclass(frozen=True, kw_only=True)
class Request:
    paths: list[Path]
    csv: Path
    out: Path
    chapters: list[int]
    own_files: list[Path]
    seed: int | None
    jobs: int | None
    seconds: float
    megabytes: int
    single: bool


def _chosen(request: Request) -> list[Exercise]:
    for file in request.own_files:
        catalogue.add(file)
    everything = catalogue.all_exercises()
    chapters = sorted({exercise.chapter for exercise in everything})
    if unknown := set(request.chapters) - set(chapters):
        known = ", ".join(map(str, chapters))
        raise ValueError(f"Chapter {min(unknown)} has no exercises. These have: {known}.")
    return [e for e in everything if e.chapter in (request.chapters or chapters)]


def _check_outputs(request: Request) -> None:
    """Fails now rather than after a long run."""
    if request.csv.is_dir() or request.csv.suffix.lower() in submissions.READABLE:
        raise ValueError(f"{request.csv} cannot take the marks. Name a file such as marks.csv.")
    if any(path.resolve().is_relative_to(request.out.resolve()) for path in request.paths):
        raise ValueError(f"{request.out} holds submissions. Choose another folder with --out.")
    for folder in (request.out, request.csv.parent):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise ValueError(f"The folder {folder} cannot be written to.")


def _default_jobs(megabytes: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(
        1, min(cores or 1, psutil.virtual_memory().total // (megabytes * submissions.MEGABYTE))
    )


class Batch:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._exercises = _chosen(request)
        self._ours = {path.resolve() for path in (request.out, request.csv, *request.own_files)}
        self._ours.add((request.out / "marks.csv").resolve())
        self.submissions = submissions.find(request.paths, self._ours, single=request.single)
        _check_outputs(request)
        self._stop = threading.Event()
        self.sheets: dict[str, Sheet] = {}
        self.reused: list[str] = []

    @contextmanager
    def begun(self) -> Iterator[Settings]:
        """Holds the output folder, and settles the seed."""
        request = self._request
        lock = FileLock(request.out / ".lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise ValueError(
                f"Another run is writing to {request.out}. Wait, or change --out."
            ) from None
        try:
            yield Settings(
                [exercise.name for exercise in self._exercises],
                [str(file.resolve()) for file in request.own_files],
                store.begin(request.out, request.seed),
                request.seconds,
                request.megabytes,
            )
        finally:
            lock.release()

    def _grade(self, submission: submissions.Submission, settings: Settings) -> None:
        folder = self._request.out / "students" / submission.folder_name
        contents = submissions.read(submission.path, self._ours)
        key = store.fingerprint(contents, settings)
        if sheet := store.kept(folder, key):
            self.reused.append(submission.name)
        else:
            sheet = supervisor.grade(contents, settings, self._stop)
            store.keep(folder, key, sheet)
        page = reports.page(submission.name, sheet, self._exercises, settings.seed)
        store.write(folder / "feedback.html", page)
        store.write(folder / "results.json", reports.gradescope(sheet, settings.seed))
        self.sheets[submission.name] = sheet

    def run(self, settings: Settings, advance: Callable[[], None]) -> None:
        pool = ThreadPoolExecutor(self._request.jobs or _default_jobs(settings.megabytes))
        try:
            for done in as_completed(
                [pool.submit(self._grade, s, settings) for s in self.submissions]
            ):
                done.result()
                advance()
        finally:
            self._stop.set()
            pool.shutdown(cancel_futures=True)
        self.sheets = {s.name: self.sheets[s.name] for s in self.submissions}
        # Excel takes a CSV file for UTF-8 only if it starts with the byte-order mark.
        store.write(self._request.csv, reports.table(self.sheets, settings), "utf-8-sig")
        store.finish(self._request.out, settings.seed)
