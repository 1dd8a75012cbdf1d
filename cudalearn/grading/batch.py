"""Grades a class in parallel, and keeps each submission's results as soon as they are known."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from cudalearn.exercises import catalogue
from cudalearn.grading import (
    assignments,
    contents,
    courses,
    feedback,
    planning,
    store,
    submissions,
)
from cudalearn.grading.marks import Course, Settings, Sheet
from cudalearn.grading.supervisor import Supervisor
from cudalearn.grading.table import Table


@dataclass(frozen=True, kw_only=True)
class Request:
    paths: list[Path]
    csv: Path | None
    out: Path | None
    chapters: list[int]
    only: list[str]
    points: list[str]
    course_files: list[Path]
    notebooks: Path
    """Where the workbook's originals are."""
    seed: int | None
    jobs: int | None
    seconds: float
    megabytes: int
    single: bool

    @property
    def outer_folder(self) -> Path:
        return self.out or assignments.DEFAULT_FOLDER


def _prepare_outputs(request: Request) -> None:
    """Fails now rather than after a long run."""
    csv, out = request.csv, request.outer_folder
    if csv and (csv.is_dir() or csv.suffix.lower() in contents.READABLE):
        raise ValueError(f"{csv} cannot take the marks. Name a file such as marks.csv.")
    if any(path.resolve().is_relative_to(out.resolve()) for path in request.paths):
        raise ValueError(f"{out} holds submissions. Choose another folder with --out.")
    for folder in (out, csv.parent if csv else out):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise ValueError(f"The folder {folder} cannot be written to.")


def _default_jobs(megabytes: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().total // (megabytes * contents.MEGABYTE)))


class Batch:
    def __init__(
        self,
        request: Request,
        course: Course,
        assignment: assignments.Assignment,
        found: list[submissions.Submission],
    ) -> None:
        self._request, self._assignment, self.submissions = request, assignment, found
        self.store = assignment.store(request.out)
        given = self.store.points_given | assignment.parse_points(request.points)
        self.points = assignment.points(given)
        self.csv = request.csv or self.store.folder / "marks.csv"
        self._table()  # refuses now rather than after a long run
        self.seed = self.store.begin(request.seed, given)
        settings = Settings(assignment.names, course, self.seed, request.seconds, request.megabytes)
        self._supervisor = Supervisor(settings, planning.lesson_digests(request.notebooks))
        self.sheets: dict[str, Sheet] = {}
        self.reused: list[str] = []
        self.replaced: dict[str, Sheet] = {}
        """Earlier marks of these submissions, where they were different."""
        self.old_table: Path | None = None

    def _table(self) -> Table:
        known = {exercise.name for exercise in catalogue.all_exercises()}
        return Table(self.csv, self.points, known, self._assignment.label)

    def _write_feedback(self, sheet: Sheet) -> None:
        folder, exercises = self.store.folder_of(sheet.name), self._assignment.exercises
        store.write(folder / "feedback.html", feedback.page(sheet, exercises, self.points))
        store.write(folder / "results.json", feedback.gradescope(sheet, self.points))

    def _grade(self, submission: submissions.Submission) -> None:
        files = contents.read(submission, _not_submitted(self._request))
        key = store.fingerprint(files, self._supervisor.settings)
        old_key, old = self.store.kept(submission.name) or (None, None)
        if old and key == old_key:
            sheet = old
            self.reused.append(submission.name)
        else:
            sheet = self._supervisor.grade(submission.name, files)
            self.store.keep(key, sheet)
            if old and old.solved != sheet.solved:
                self.replaced[submission.name] = old
        self._write_feedback(sheet)
        self.sheets[submission.name] = sheet

    def _finish(self) -> None:
        self.sheets = {s.name: self.sheets[s.name] for s in self.submissions}
        graded = list(self.sheets.values())
        others = [s for s in self.store.sheets(self._assignment.names) if s.name not in self.sheets]
        if not self.store.is_reported_with(self.points):
            for sheet in others:
                self._write_feedback(sheet)
            graded, others = [*graded, *others], []
        self.old_table = self._table().write(graded, others, self.store.folder / "earlier")
        self.store.finish(self.points)

    def run(self, advance: Callable[[], None]) -> None:
        if any(e.origin and e.solution for e in self._assignment.exercises):
            self._supervisor.try_solutions()
        pool = ThreadPoolExecutor(self._request.jobs or _default_jobs(self._request.megabytes))
        try:
            for done in as_completed([pool.submit(self._grade, s) for s in self.submissions]):
                done.result()
                advance()
        finally:
            self._supervisor.stop.set()
            pool.shutdown(cancel_futures=True)
        self._finish()


def _not_submitted(request: Request) -> set[Path]:
    ours = (request.outer_folder, request.csv, *request.course_files)
    return {path.resolve() for path in ours if path}


@contextmanager
def begun(request: Request) -> Iterator[Batch]:
    """Holds the output folder for one run."""
    course = courses.load(request.course_files)
    assignment = assignments.choose(request.chapters, request.only)
    ours = _not_submitted(request) | set(map(Path, course.handouts.values()))
    found = submissions.find(request.paths, ours, single=request.single)
    _prepare_outputs(request)
    lock = FileLock(request.outer_folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ValueError(
            f"Another run is writing to {request.outer_folder}. Wait, or change --out."
        ) from None
    try:
        yield Batch(request, course, assignment, found)
    finally:
        lock.release()
