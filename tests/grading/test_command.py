"""`cudalearn grade` from end to end, with real worker processes."""

import csv
import json
import os
import random
import re
from pathlib import Path

import pytest
from rich.progress import Progress
from typer.testing import CliRunner

from cudalearn import check, exercise, hint, solution
from cudalearn.cli import app
from cudalearn.exercises import add_exercises, catalogue
from tests.grading import classroom

MANUAL = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
COURSE, ANSWER = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
OWN = ("--exercises", "course.py", "--chapter", "101")


@pytest.fixture(autouse=True)
def _course_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    monkeypatch.setattr(catalogue, "_added", {})
    Path("course.py").write_text(COURSE)
    Path("class").mkdir()


def grade(*arguments):
    return CliRunner().invoke(app, ["grade", *arguments], catch_exceptions=False)


def rows(path="grading/marks.csv"):
    with open(path, encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def test_each_mishap_costs_only_what_it_touches():
    groups = (
        "hands_in_a_zip reverses_the_cells renames_a_kernel uses_magics prints_a_verdict",
        "hands_in_a_folder repeats_the_cells leaves_stray_cells asks_for_input exits",
        "hands_in_a_script makes_a_syntax_error ends_the_process hogs_memory",
        "hands_in_no_notebook",
    )
    students = [classroom.Student(n, random.Random(n)) for n in range(1, len(groups) + 1)]
    for student, mishaps in zip(students, groups, strict=True):
        for mishap in mishaps.split():
            getattr(classroom, mishap)(student)
        student.hand_in(Path("class"))
    assert grade("class", "--chapter", "5", "--csv", "m.csv", "--memory", "600").exit_code == 0
    for student, row in zip(students, rows("m.csv"), strict=True):
        assert student.misgraded(row) == []
        folder = Path("grading", "students", student.name)
        results = json.loads((folder / "results.json").read_bytes())
        assert {test["name"]: test["score"] for test in results["tests"]} == student.expected
        assert f"{row['total']} of {row['out of']}" in (folder / "feedback.html").read_text("utf-8")


def test_endless_loop_is_ended_and_the_next_answer_is_graded():
    Path("course.py").write_text(
        f"{COURSE}\nimport dataclasses\n"
        "EXERCISES += [dataclasses.replace(EXERCISES[0], name='after')]"
    )
    Path("a.py").write_text("while True:\n    rectify = 1\nafter = 2")
    assert grade("a.py", *OWN, "--timeout", "6", "--strict").exit_code == 1
    first, second = rows()[0]["problems"].split(" | ")
    assert first == "rectify: It went over the time limit of 6 s."
    assert second.startswith("after: The answer must be a kernel")


def test_interrupted_run_goes_on_with_its_seed(monkeypatch):
    Path("class/student-001.py").write_text(ANSWER)
    Path("class/student-002.py").write_text(ANSWER)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "advance", interrupt)
        first = grade("class", *OWN, "--jobs", "1")
    assert first.exit_code == 130
    Path("class/student-002.py").write_text(ANSWER.replace("max(", "min("))
    assert "with this seed: 1 of 2" in grade("class", *OWN).output
    seed = re.search(r"--seed (\d+)", first.output)[1]
    assert [(row["total"], row["seed"]) for row in rows()] == [("1", seed), ("0", seed)]

    grade("class/student-002.py", *OWN, "--seed", seed, "--out", "again")
    assert rows("again/marks.csv") == rows()[1:]
    grade("class/student-002.py", *OWN, "--out", "again")
    assert rows("again/marks.csv")[0]["problems"] != rows()[1]["problems"]


def test_repository_passes_ci_with_its_best_file():
    Path("draft.py").write_text(ANSWER.replace("max(", "min("))
    Path("empty.py").touch()
    Path("helper.py").write_text("FLOOR = 0")
    final = ANSWER.replace("], 0)", "], FLOOR)")
    Path("final.py").write_text(
        f"from helper import FLOOR\n{final}".replace("@cuda", "from numba import cuda\n@cuda")
    )
    result = grade(".", "--single", "--strict", *OWN)
    assert result.exit_code == 0, result.output
    assert rows()[0]["problems"] == "empty.py holds no code."


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent"], "no file or folder absent"),
        (["class"], "no submissions in class"),
        (["course.py", "--chapter", "99"], "Chapter 99 has no exercises"),
        (["course.py", "--csv", "course.py"], "cannot take the marks"),
        (["course.py", "--out", "."], "holds submissions"),
        (["course.py", "--exercises", "absent.py"], "no file of exercises"),
        (["course.py", "--memory", "5"], "could not start"),
    ],
)
def test_bad_request_gets_a_plain_error(arguments, words):
    result = grade(*arguments)
    assert result.exit_code == 2
    assert words in result.output
    assert Path("course.py").read_text() == COURSE


def test_own_exercise_works_in_a_notebook():
    namespace = {}
    exec(ANSWER, namespace)
    add_exercises("course.py")  # as when the cell is run again
    assert check("rectify", namespace["rectify"]).passed
    assert "hint" not in repr(exercise("rectify"))
    assert "without hints" in repr(hint("rectify"))
    assert "without a solution" in repr(solution("rectify"))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("EXERCISES", "OTHERS", "must set EXERCISES"),
        ('"rectify"', '"add_ten"', "already an exercise"),
        ('"rectify"', '"=1"', "its name must be"),
        ("np.maximum", "np.largest", r"line \d+, exercise 'rectify': AttributeError"),
        ("cases=cases", "cases=lambda rng: []", "no cases"),
        ('"out"', '"result"', "outputs"),
    ],
)
def test_faulty_file_of_exercises_is_refused(old, new, words):
    Path("course.py").write_text(COURSE.replace(old, new))
    with pytest.raises(ValueError, match=words):
        add_exercises("course.py")
    assert all(exercise.chapter != 101 for exercise in catalogue.all_exercises())
