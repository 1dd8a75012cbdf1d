"""Finds an exercise's answers in a file, and the statements that must run to define each."""

import ast
import builtins
import re
from collections import defaultdict
from dataclasses import dataclass

from cudalearn.grading.statements import ANY_NAME, Statement, root

_NUMBERS = re.compile(r"(\w+\.)?((u?int|float|complex)\d*|bool_?|len|round)|math\.\w+")


@dataclass(frozen=True)
class Answer:
    """Positions are indices into a program's statements."""

    expression: str
    definition: int
    check: int | None
    steps: list[int]
    """What to run, in order, to define it."""


def _is_plain(node: ast.AST | None) -> bool:
    """Whether it makes a number, a string or a tuple of them, which nothing can change."""
    if isinstance(node, ast.Call):
        return bool(_NUMBERS.fullmatch(ast.unparse(node.func))) and all(map(_is_plain, node.args))
    if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Tuple):
        return all(_is_plain(n) for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr))
    return isinstance(node, ast.Constant)


class Program:
    """One file's statements. A position is an index into them."""

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        self._binders: defaultdict[str, list[int]] = defaultdict(list)
        for at, statement in enumerate(statements):
            for name in statement.binds:
                self._binders[name].append(at)
        self.changes = [self._changed_by(statement) for statement in statements]

    def is_undefined(self, name: str) -> bool:
        return not self._binders[name] and not hasattr(builtins, name)

    def _nodes_binding(self, name: str) -> list[ast.stmt | None]:
        return [self.statements[at].node for at in self._binders[name]]

    def _is_mutable(self, name: str) -> bool:
        """Passing a module, a function or a number to a call does not change it."""
        return any(
            isinstance(node, ast.Assign | ast.AnnAssign) and not _is_plain(node.value)
            for node in self._nodes_binding(name)
        )

    def _changed_by(self, statement: Statement) -> set[str]:
        changed = statement.changes | set(filter(self._is_mutable, statement.lends))
        if not isinstance(statement.node, ast.FunctionDef):
            for function in (
                self.statements[at] for n in statement.reads for at in self._binders[n]
            ):
                changed |= function.rebinds_later | set(
                    filter(self._is_mutable, function.changes_later)
                )
        views = {
            root(node.value)
            for name in changed
            for node in self._nodes_binding(name)
            if isinstance(node, ast.Assign)
        }
        return changed | set(filter(self._is_mutable, views))

    def sources(self, name: str, before: int) -> list[int]:
        """What gives `name` its value there: earlier statements, or else the next to bind it."""
        found = []
        for at in reversed(range(before)):
            statement = self.statements[at]
            if name in statement.binds or ANY_NAME in statement.binds or name in self.changes[at]:
                found.append(at)
            if name in statement.binds and statement.replaces:
                return found
        binders = self._binders[name]
        return found if binders and binders[0] < before else found + binders[:1]

    def _needed(self, names: set[str], end: int) -> set[int]:
        needed: set[int] = set()
        asked: set[tuple[str, int]] = set()
        waiting = {(name, end) for name in names}
        while waiting:
            name, before = question = waiting.pop()
            asked.add(question)
            for at in self.sources(name, before):
                needed.add(at)
                statement = self.statements[at]
                more = {(read, at) for read in statement.reads}
                # A function sees its globals as they are when it is called or compiled.
                more |= {(read, when) for read in statement.reads_later for when in (before, end)}
                waiting |= more - asked
        return needed

    def needed_by(self, positions: set[int]) -> set[int]:
        """Those statements, and all that they depend on."""
        needed = set(positions)
        for at in positions:
            needed |= self._needed(self.statements[at].reads, at)
        return needed

    def _in_order(self, needed: set[int]) -> list[int]:
        """The file's order, except that what comes too late is moved before its first use."""
        order: list[int] = []
        left = set(needed)

        def place(at: int) -> None:
            if at in left:
                left.remove(at)
                statement = self.statements[at]
                for name in sorted(statement.reads | statement.reads_later):
                    for source in sorted(self.sources(name, at)):
                        place(source)
                order.append(at)

        for at in sorted(needed):
            place(at)
        return order

    def _answer(self, expression: ast.expr, end: int, check: int | None = None) -> Answer | None:
        names = {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}
        sources = self.sources(root(expression), end)
        named = [at for at in sources if root(expression) in self.statements[at].binds]
        if not (definitions := named or sources):
            return None
        steps = self._in_order(self._needed(names, end))
        return Answer(ast.unparse(expression), definitions[0], check, steps)

    def answers(self, exercise: str) -> list[Answer]:
        """What each `check` of the exercise is given, and all else that takes its name."""
        found = [
            answer
            for at, statement in enumerate(self.statements)
            for name, expression in statement.checks
            if name == exercise and (answer := self._answer(expression, at + 1, at))
        ]
        checked, binders = {answer.definition for answer in found}, self._binders[exercise]
        for at, following in zip(binders, [*binders[1:], None], strict=False):
            # What `answer = tuned(answer)` starts from is no answer by itself.
            is_wrapped = following is not None and exercise in self.statements[following].reads
            if at in checked or is_wrapped:
                continue
            # Its helpers may be meant as they are just then, or as they are at the last.
            for end in (at + 1, following or len(self.statements)):
                if (answer := self._answer(ast.Name(exercise), end)) and answer not in found:
                    found.append(answer)
        return found
