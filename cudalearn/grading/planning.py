"""Which of a file's statements a run from top to bottom needs."""

import ast
import hashlib
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from cudalearn.grading import cells, statements
from cudalearn.grading.slicing import Program
from cudalearn.grading.statements import ANY_NAME, Statement

# Through any of these, a statement can reach `check` without naming it.
_OPAQUE = {"check", "eval", "exec", "get_ipython", "import_module", "run_module", "run_path"}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def lesson_digests(notebooks: Path) -> list[str]:
    """One for each statement of the workbook."""
    found = (cell for path in notebooks.glob("*.ipynb") for cell in cells.read(path, path.name))
    return sorted({_digest(text) for cell in found for text in statements.texts_in(cell)})


def modules_that_may_check(path: Path) -> set[str]:
    """All of a file's neighbours if one of them mentions `check`, since they import each other."""
    others = [other for other in path.parent.rglob("*.py") if other != path]
    if any(re.search(rb"\bcheck\b", other.read_bytes()) for other in others):
        return {other.relative_to(path.parent).with_suffix("").parts[0] for other in others}
    return set()


def _words(statement: Statement) -> set[str]:
    words: set[str] = set()
    for node in ast.walk(statement.node) if statement.node else ():
        for part in ("id", "attr", "name", "module"):
            if isinstance(word := getattr(node, part, None), str):
                words.add(word.partition(".")[0])
    return words


def _checking(program: Program, modules: set[str]) -> set[int]:
    """The statements that may call `check`, or that define something which may."""
    opaque = _OPAQUE | modules
    found = {at for at, statement in enumerate(program.statements) if _words(statement) & opaque}
    while True:
        names = {n for at in found for n in program.statements[at].binds | program.changes[at]}
        more = {
            at
            for at, statement in enumerate(program.statements)
            if names & (statement.reads | statement.reads_later)
            # After `from helper import *` or `%run`, any name without a definition may check.
            or (ANY_NAME in names and any(map(program.is_undefined, statement.reads)))
        }
        if more <= found:
            return found
        found |= more


@dataclass(frozen=True)
class Plan:
    """Sets of positions."""

    checking: set[int]
    needed: set[int]
    optional: set[int]
    """The student's other code, which may have effects that its names do not show."""
    lessons: set[int]
    """Statements that stand unchanged in the workbook. They run only if others need them."""


def plan(
    program: Program, exercises: list[str], lessons: Container[str], modules: set[str]
) -> Plan:
    everything = program.statements
    unchanged = {
        at for at, statement in enumerate(everything) if _digest(statement.text) in lessons
    }
    checking = _checking(program, modules)
    before_last_check = set(range(max(checking, default=-1) + 1))
    needed = program.needed_by(checking)
    needed |= {at for name in exercises for answer in program.answers(name) for at in answer.steps}
    imports = {at for at in before_last_check if everything[at].is_import}
    optional = program.needed_by(before_last_check - unchanged) | imports
    needed &= before_last_check
    return Plan(checking, needed, (optional & before_last_check) - needed, unchanged)
