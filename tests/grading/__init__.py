import csv
import json
import re
import tempfile
from pathlib import Path

from typer.testing import CliRunner

from cudalearn.cli import app
from cudalearn.grading import worker
from cudalearn.grading.clock import Clock
from cudalearn.grading.marking import Marker
from cudalearn.grading.marks import Mark

MANUAL = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
COURSE, ANSWER = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
WRONG_ANSWER = ANSWER.replace("max(", "min(")
OWN = ("--exercises", "course.py", "--chapter", "101")
IMPORTS = "import numpy as np\nfrom cudalearn import check, cuda"
CHECK = 'check("add_ten", add_ten)'


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def kernel(amount="10", name="add_ten"):
    return (
        f"@cuda.jit\ndef {name}(a, out):\n    i = cuda.grid(1)\n"
        f"    if i < a.size:\n        out[i] = a[i] + {amount}\n"
    )


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def grade(*arguments):
    return CliRunner().invoke(app, ["grade", *arguments], catch_exceptions=False)


def rows(path="grading/marks.csv"):
    with open(path, encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def marked_here(files, exercises=("add_ten",), lessons=(), seed=3):
    """The best mark for each exercise in the first file, by a worker in this process."""
    best = {}

    def hear(**event):
        if "mark" in event and event["merit"] >= best.get(event["exercise"], [()])[0]:
            best[event["exercise"]] = event["merit"], Mark(**event["mark"])

    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            write(Path(folder, name), text)
        marker = Marker(list(exercises), seed, Path(folder).resolve(), hear, Clock(hear, 30))
        worker.grade_file(next(iter(files)), marker, lessons, is_lean=False)
    return {name: mark for name, (_, mark) in best.items()}
