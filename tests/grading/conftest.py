import os
import sys
from pathlib import Path

import pytest

from cudalearn import exercises
from cudalearn.exercises import catalogue
from tests.grading import COURSE, write


@pytest.fixture(autouse=True)
def _course_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    monkeypatch.setattr(catalogue, "_added", {})
    # A worker replaces these for good, and some tests run one in this process.
    monkeypatch.setattr(exercises, "check", exercises.check)
    monkeypatch.setattr(sys, "argv", sys.argv)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("course.py", COURSE)
    Path("class").mkdir()
