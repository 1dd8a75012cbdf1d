"""Grades a generated class on chapter 5, a fifth of it broken, verifies every mark and times it.

From the repository's root: python -m benchmarks.grade_class [--students 120] [--jobs 2]
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.grading import classroom


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=120)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder, marks = Path(scratch, "class"), Path(scratch, "marks.csv")
        folder.mkdir()
        students = [classroom.Student(n, rng) for n in range(1, options.students + 1)]
        broken = students[4::5]
        for k, student in enumerate(broken):
            classroom.MISHAPS[k % len(classroom.MISHAPS)](student)
        for student in students:
            student.hand_in(folder)
        command = [sys.executable, "-m", "cudalearn", "grade", str(folder), "--chapter", "5"]
        command += ["--csv", str(marks), "--out", f"{scratch}/out", "--jobs", str(options.jobs)]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        with marks.open(encoding="utf-8-sig", newline="") as table:
            rows = list(csv.DictReader(table))
    errors = [e for s, row in zip(students, rows, strict=True) for e in s.misgraded(row)]
    print(
        f"{len(students)} submissions, {len(broken)} broken, {options.jobs} jobs: {seconds:.0f} s. "
        f"{sum(len(s.expected) for s in students):,} marks verified, {len(errors)} wrong "
        f"(seed {rows[0]['seed']})."
    )
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()
