"""The grader against a plain run from top to bottom, on notebooks with cells in any order."""

import textwrap
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

import cudalearn
from cudalearn.exercises import catalogue, checking
from tests.grading import IMPORTS, marked_here, notebook
from tests.sim import seeded

RESULTS = {
    "add_ten": ["a[i] + 10", "a[i] + N", "a[i] + helper()", "a[i] + TABLE[0]", "a[i]"],
    "last_first": ["a[a.size - 1 - i]", "a[a.size + 9 - N - i]", "a[a.size + 9 - helper() - i]"],
}
SETUP = f"{IMPORTS}\nN, TABLE = 9, np.full(1, 9.0)\nhelper = cuda.jit(lambda: 9, device=True)"
CHANGES = [
    "N = 10",
    "N = 9",
    "N += 1",
    "TABLE[0] = 10",
    "np.subtract(TABLE, 1, out=TABLE)",
    "for row in [TABLE]:\n    row += 1",
    "globals()['N'] = 10",
    "def set_n():\n    global N\n    N = 10\nset_n()",
    "@cuda.jit(device=True)\ndef helper():\n    return N",
    "N = 10\nraise ValueError",
]


def definition(name, result):
    return (
        f"@cuda.jit\ndef {name}(a, out):\n    i = cuda.grid(1)\n"
        f"    if i < a.size:\n        out[i] = {result}\n"
    )


def attempts_at(exercise):
    call = f'check("{exercise}", {exercise})'
    for result in RESULTS[exercise]:
        named, renamed = definition(exercise, result), definition("k", result)
        yield named + call
        yield f'{renamed}check("{exercise}", k)'
        yield f'{renamed}name = "{exercise}"\ncheck(name, k)'
        yield f"def main():\n{textwrap.indent(named + call, '    ')}\nmain()"


WHOLE_CELLS = st.one_of(
    st.sampled_from(CHANGES), *(st.sampled_from(list(attempts_at(name))) for name in RESULTS)
)
HALF_CELLS = st.sampled_from(
    [
        *(definition(name, result) for name, results in RESULTS.items() for result in results),
        *(f'check("{name}", {name})' for name in RESULTS),
        "N = 10\n1 / 0\nN = 9",
        "N = 9\nif",
        "del N",
        SETUP,
    ]
)


@st.composite
def shuffled(draw, cells):
    """A few cells, moved, repeated and interleaved."""
    chosen = draw(st.lists(cells, min_size=3, max_size=7))
    return draw(st.permutations(chosen + draw(st.lists(st.sampled_from(chosen), max_size=4))))


def solved_by_check(cells):
    solved, namespace = set(), {"__name__": "__main__"}

    def check(name, answer):
        if checking.judge(catalogue.find(name), answer):
            solved.add(name)

    cudalearn.exercises.check = check
    for cell in cells:
        with suppress(Exception):
            exec(cell, namespace)
    return solved


def solved_by_grader(cells):
    marks = marked_here({"a.ipynb": notebook(*cells)}, RESULTS, seed=7)
    return {name for name, mark in marks.items() if mark.is_solved}


@seeded(20)
@given(shuffled(WHOLE_CELLS))
def test_the_grader_agrees_with_check(cells):
    assert solved_by_grader([SETUP, *cells]) == solved_by_check([SETUP, *cells])


@seeded(15)
@given(shuffled(WHOLE_CELLS | HALF_CELLS))
def test_no_point_is_lost_where_the_grader_also_tries_answers_that_check_never_saw(cells):
    assert solved_by_grader([SETUP, *cells]) >= solved_by_check([SETUP, *cells])
