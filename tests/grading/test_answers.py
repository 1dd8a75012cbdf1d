"""Which attempts in a file are found, and how they are marked. All in this process."""

import re
import textwrap

import pytest

from cudalearn.cli import workbook
from cudalearn.exercises import catalogue
from cudalearn.grading import cells, planning, statements
from cudalearn.grading.slicing import Program
from tests.grading import CHECK, IMPORTS, kernel, marked_here, notebook

NEIGHBOURS = {
    "helper.py": "TEN = 10",
    "solves.py": f"{IMPORTS}\n{kernel()}",
    "tries.py": 'import cudalearn\ndef attempt(k):\n    cudalearn.check("add_ten", k)',
    "ten.txt": "10",
}
STARTER = f"@cuda.jit\ndef add_ten(a, out):\n    pass\n{CHECK}"


def marked(*texts, **options):
    files = {"a.ipynb": notebook(IMPORTS, *texts), **NEIGHBOURS}
    return marked_here(files, **options).get("add_ten")


TABLE = "T = np.zeros(2, np.float32)"
RIGHT = {
    "no check": [kernel()],
    "check first": [CHECK, kernel()],
    "mended after the check": [kernel("9"), CHECK, kernel()],
    "name used again": [kernel(name="k"), 'check("add_ten", answer=k)', kernel("9", "k")],
    "constant changed later": ["N = 10", kernel("N"), CHECK, "N = 9"],
    "constant changed before the check": ["N = 9", kernel("N"), "N += 1", CHECK],
    "constants too late": [kernel("N"), CHECK, "N = 2 * M", "M = 5"],
    "filled in a loop": [TABLE, "for k in range(2):\n    T[k] = 10", kernel("T[1]")],
    "filled by a method": [TABLE, "T.fill(10)", kernel("T[1]")],
    "filled by a call": [TABLE, "np.add(T, 10, out=T)", kernel("T[1]")],
    "filled through a view": [TABLE, "v = T[1:]\nv[0] = 10", kernel("T[1]")],
    "set by a function": ["N = 0\ndef f():\n    global N\n    N = 10\nf()", kernel("N")],
    "star import": ["from math import *", kernel("sqrt(100.0)")],
    "one import fails": ["import no_such_package, math", kernel("math.sqrt(100.0)")],
    "main guard": [kernel(name="k"), 'if __name__ == "__main__":\n    check("add_ten", k)'],
    "magics": ["%%time\n!ls\n%time N = 10\nnp.add?\n" + kernel("N")],
    "syntax error beside it": ['def f(:\n    pass\ns = """\ntext\n"""\n' + kernel()],
    "bad indentation beside it": ["%pwd\nif 1:\n    x = 1\n  y = 2\n" + kernel()],
    "above the starter": [kernel() + CHECK, STARTER],
    "above the starter, with no check": [kernel(), STARTER],
    "failed second try": [kernel(), CHECK, kernel("9"), CHECK],
    "experiment after": [kernel(), CHECK, kernel("9")],
    "broken second try": [kernel(), kernel("(")],
    "constant reused and checked again": ["N = 10", kernel("N"), CHECK, "N = 1", CHECK],
    "constant reused, with no check": ["N = 10", kernel("N"), "N = 1"],
    "frozen by a launch": [
        "N = 10",
        kernel("N"),
        "from cudalearn import explain\nexplain(add_ten)[1, 1](*np.ones((2, 1), np.float32))",
        f"N = 1\n{CHECK}",
    ],
    "frozen by another exercise's check": [
        "N = 10\n@cuda.jit(device=True)\ndef ten(): return N",
        kernel("ten()", "k") + "check('last_first', k)\nN = 1",
        kernel("ten()") + CHECK,
    ],
    "inside main": [f"def main():\n{textwrap.indent(kernel() + CHECK, '    ')}\nmain()"],
    "name in a variable": ["name = 'add_' + 'ten'", kernel(name="k"), "check(name, k)"],
    "in a loop": [kernel(name="k"), "for n, f in {'saxpy': k, 'add_ten': k}.items(): check(n, f)"],
    "check renamed": ["from cudalearn import check as c", kernel(name="k"), "c('add_ten', k)"],
    "check in a helper": ["from tries import *", kernel(name="k"), "attempt(k)"],
    "run a helper": ["%run helper.py", kernel("TEN"), CHECK],
    "run a helper, with no check": ["%run -i helper", kernel("TEN")],
    "run the answer": ["%run solves.py", CHECK],
    "written and run": [
        f"%%writefile b.py\n{IMPORTS}\n{kernel()}{CHECK}",
        "!python b.py",
        "%%writefile b.py\n",
    ],
    "data file": ["N = int(open('ten.txt').read())", kernel("N"), CHECK],
    "set by exec": ["exec('N = 10')", kernel("N"), CHECK],
    "set through an alias": [
        "d = {'n': 9}\ne = [d]\nfor f in e: f['n'] = 10",
        "N = d['n']",
        kernel("N"),
        CHECK,
    ],
    "set by a seed": ["np.random.seed(0)", "N = np.random.randint(9) + 5", kernel("N"), CHECK],
    "an error ends its cell": ["N = 10\n1 / 0\nN = 9", kernel("N"), CHECK],
    "an error that the student did not have": [
        kernel(name="k"),
        "import torch_\nn = 'add_ten'\ncheck(n, k)",
    ],
    "annotations": [
        "from __future__ import annotations",
        kernel().replace("out)", "out: Later)", 1),
        CHECK,
    ],
}


@pytest.mark.parametrize("texts", RIGHT.values(), ids=RIGHT)
def test_right_answer_is_found(texts):
    mark = marked(*texts)
    assert mark.status == "solved", mark.reason


@pytest.mark.parametrize(
    ("texts", "status", "reason"),
    [
        ([kernel("8"), CHECK, kernel("9 / 0"), CHECK], "wrong", "is inf, but should be"),
        ([kernel("9") + CHECK, STARTER], "wrong", "but should be"),
        (["N = 9", kernel("N"), CHECK, "N = 10", CHECK], "wrong", "but should be"),
        ([kernel("(")], "error", "cell 2, line 1 failed: SyntaxError"),
        (["N = 1 // 0", kernel("N")], "error", "cell 2, line 1 failed: ZeroDivisionError"),
        ([kernel(), "add_ten = [add_ten][1]"], "error", "IndexError"),
        (["add_ten = 3"], "error", "must be a kernel"),
        (["add_ten = bytearray(2**62)"], "memory", "MemoryError"),
    ],
)
def test_lost_mark_has_its_reason(texts, status, reason):
    mark = marked(*texts)
    assert mark.status == status
    assert reason in mark.reason


@pytest.mark.parametrize("last", ["", CHECK])
def test_wrong_answer_comes_with_its_code_and_picture(last):
    mark = marked("N = 9", "unused = 1", kernel("N"), last)
    assert mark.code.startswith("a.ipynb, cell 4\n   1  @cuda.jit\n")
    assert mark.code.endswith("a[i] + N\n\na.ipynb, cell 2\n   1  N = 9")
    assert "<svg" in mark.picture


@pytest.mark.parametrize(
    ("texts", "line"),
    [
        (["# mine\n\n" + kernel("a[99]") + CHECK], 7),
        (["\n%%time\n\n!ls\n" + kernel("a[99]") + CHECK], 9),
        (
            [
                "%%writefile b.py\nfrom cudalearn import cuda\n" + kernel("a[99]"),
                "from b import *",
                CHECK,
            ],
            6,
        ),
    ],
)
def test_the_listing_has_the_line_that_the_verdict_cites(texts, line):
    mark = marked(*texts)
    assert re.search(rf"line {line} +out\[i\] = a", mark.reason)
    assert re.search(rf"^ +{line} +out\[i\] = a", mark.code, re.MULTILINE)


def test_check_of_nothing_is_no_answer():
    assert marked(CHECK, kernel(name="other")) is None


def test_the_students_own_attempt_is_reported_and_not_a_starter_that_fails():
    starter = textwrap.dedent(catalogue.find("last_first").starter).strip()
    ending = '\ncheck("last_first", last_first)'
    files = {"a.ipynb": notebook(IMPORTS, kernel(name="last_first") + ending, starter + ending)}
    marks = marked_here(files, ["last_first"], planning.lesson_digests(workbook.shipped()))
    assert marks["last_first"].place == "a.ipynb, cell 2, line 1"


@pytest.mark.parametrize("path", sorted(workbook.shipped().glob("*.ipynb")), ids=lambda p: p.stem)
def test_no_answer_in_the_workbook_needs_a_lesson_to_run(path):
    program = Program([s for cell in cells.read(path, path.name) for s in statements.of_cell(cell)])
    names = [e.name for e in catalogue.all_exercises() if e.chapter == int(path.name[:2])]
    plan = planning.plan(program, names, planning.lesson_digests(workbook.shipped()), set())
    running = [program.statements[at] for at in sorted(plan.needed | plan.optional)]
    assert [name for statement in running for name, _ in statement.checks] == names
    assert not {"measure", "pictures", "explain", "show"} & {n for s in running for n in s.reads}
