"""Which statements make an answer, and how they are marked. All in this process."""

import pytest

from cudalearn.cli import workbook
from cudalearn.exercises import catalogue
from cudalearn.exercises.grading import answers, cells, statements
from cudalearn.exercises.grading.slicing import Program

IMPORTS = "import numpy as np\nfrom cudalearn import cuda"


def kernel(amount="10", name="add_ten"):
    return (
        f"@cuda.jit\ndef {name}(a, out):\n    i = cuda.grid(1)\n"
        f"    if i < a.size:\n        out[i] = a[i] + {amount}\n"
    )


def program(found):
    return Program([statement for cell in found for statement in statements.of_cell(cell)])


def answer_in(*texts):
    found = [cells.Cell(f"cell {k}", text) for k, text in enumerate([IMPORTS, *texts], 1)]
    return program(found).answer("add_ten")


def marked(*texts):
    return answers.mark(catalogue.find("add_ten"), answer_in(*texts), seed=3)


CHECK = 'check("add_ten", add_ten)'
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
}


@pytest.mark.parametrize("texts", RIGHT.values(), ids=RIGHT)
def test_right_answer_is_found(texts):
    mark = marked(*texts)
    assert mark.status == "solved", mark.reason


@pytest.mark.parametrize(
    ("texts", "status", "reason"),
    [
        ([kernel(), CHECK, kernel("9"), CHECK], "wrong", "but should be"),
        ([kernel(), kernel("(")], "error", "cell 3, line 1 failed: SyntaxError"),
        (["N = 1 // 0", kernel("N")], "error", "cell 2, line 1 failed: ZeroDivisionError"),
        ([kernel(), "add_ten = [add_ten][1]"], "error", "IndexError"),
        (["add_ten = 3"], "error", "must be a kernel"),
        (["add_ten = bytearray(2**62)"], "error", "MemoryError"),
    ],
)
def test_lost_mark_has_its_reason(texts, status, reason):
    mark = marked(*texts)
    assert mark.status == status
    assert reason in mark.reason


def test_wrong_answer_comes_with_its_code_and_picture():
    mark = marked("N = 9", "unused = 1", kernel("N"))
    assert mark.code == f"N = 9\n\n{kernel('N')}".strip()
    assert "<svg" in mark.picture


def test_check_of_nothing_is_no_answer():
    assert answer_in(CHECK, kernel(name="other")) is None


@pytest.mark.parametrize("path", sorted(workbook.shipped().glob("*.ipynb")), ids=lambda p: p.stem)
def test_no_answer_in_the_workbook_needs_a_lesson_to_run(path):
    found = program(cells.read(path, path.name))
    names = [e.name for e in catalogue.all_exercises() if e.chapter == int(path.name[:2])]
    assert names
    for name in names:
        steps = found.answer(name).steps
        assert not {"measure", "pictures", "explain", "show"} & {n for s in steps for n in s.reads}
