"""An instructor's own exercises, in a notebook and in the grader."""

import sys
from pathlib import Path

import pytest

from cudalearn import check, exercise, hint, solution
from cudalearn.exercises import add_exercises, catalogue
from tests.grading import ANSWER, COURSE, OWN, grade, rows, write

ELSEWHERE = ("--exercises", "week 1/course.py", "--chapter", "101")
WITH_SOLUTION = COURSE.replace(
    "EXERCISES = [",
    f"from cudalearn import cuda\n{ANSWER[ANSWER.index('@cuda') : ANSWER.index('check(')]}"
    "EXERCISES = [",
).replace("cases=cases,", "cases=cases, solution=(rectify,),")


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
        ('elements."),),', 'elements.")),', "tuple of Budget"),
        ('load", 4,', 'load", "4",', "needs a number"),
        ("chapter=101", "chapter=101, points=-1", "points must be"),
    ],
)
def test_faulty_file_of_exercises_is_refused(old, new, words):
    Path("course.py").write_text(COURSE.replace(old, new))
    with pytest.raises(ValueError, match=words):
        add_exercises("course.py")
    assert all(exercise.chapter != 101 for exercise in catalogue.all_exercises())


def write_course_with_neighbours():
    course = COURSE.replace("import numpy as np", "import numpy as np\nfrom helper import SIZE")
    course = course.replace("(1000, 128)", "(SIZE, 128)")
    write("week 1/course.py", course.replace("(a, 0)", "(a, float(open('data/floor').read()))"))
    write("week 1/helper.py", "SIZE = 1000")
    write("week 1/data/floor", "0")
    write("week 1/solutions.py", "SECRET = 0")


def test_a_course_uses_its_neighbours_from_any_folder():
    write_course_with_neighbours()
    namespace = {}
    exec(ANSWER.replace("course.py", "week 1/course.py"), namespace)
    assert check("rectify", namespace["rectify"]).passed
    assert "helper" not in sys.modules


def test_students_find_what_the_course_uses_beside_their_files():
    write_course_with_neighbours()
    write(
        "class/imports.py", "from course import SIZE\n" + ANSWER.replace("], 0)", "], SIZE - 1000)")
    )
    write(
        "class/own-helper/a.py", "from helper import ZERO\n" + ANSWER.replace("], 0)", "], ZERO)")
    )
    write("class/own-helper/helper.py", "ZERO = 0")
    write(
        "class/peeks.py", "from solutions import SECRET\n" + ANSWER.replace("], 0)", "], SECRET)")
    )
    grade("class", *ELSEWHERE, "--seed", "1")
    assert [row["total"] for row in rows()] == ["1", "1", "0"]
    write("week 1/data/floor", "1")
    grade("class/own-helper", "--single", *ELSEWHERE, "--seed", "1")
    assert [row["total"] for row in rows()] == ["1", "0", "0"]


@pytest.mark.parametrize(
    ("course", "words"),
    [
        (COURSE.replace('["global_load_sectors"]', '["sectors"]'), "KeyError: 'sectors'"),
        (COURSE.replace('return counters["', 'counters["'), "TypeError"),
        (WITH_SOLUTION.replace('load", 4,', 'load", 0.4,'), "its own solution fails"),
    ],
    ids=["typo", "no result", "too strict"],
)
def test_a_mistake_in_a_budget_stops_the_run_and_costs_no_mark(course, words):
    write("course.py", course)
    write("class/a.py", ANSWER)
    result = grade("class", *OWN)
    assert result.exit_code == 2
    assert words in result.output and "course.py" in result.output
    assert not list(Path("grading").rglob("marks.*"))


def test_check_names_the_line_of_a_mistake_in_a_budget():
    write("course.py", COURSE.replace("report.counters", "report.countres"))
    with pytest.raises(ValueError, match=r"course.py, line \d+, .*budget 'sectors per load'"):
        exec(ANSWER, {})


def test_the_graders_copy_of_a_solution_earns_nothing():
    write("course.py", WITH_SOLUTION)
    write("class/borrows.py", "from course import rectify")
    write("class/solves.py", ANSWER)
    grade("class", *OWN)
    assert [row["total"] for row in rows()] == ["0", "1"]
    assert "course's own solution" in rows()[0]["problems"]
