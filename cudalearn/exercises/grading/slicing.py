"""Finds an exercise's answer in a file, and the statements that must run to define it."""

import ast
from collections import defaultdict
from dataclasses import dataclass

from cudalearn.exercises.grading.statements import ANY_NAME, Statement, root


@dataclass(frozen=True)
class Answer:
    expression: str
    place: str
    steps: list[Statement]

    @property
    def code(self) -> str:
        imports = (ast.Import, ast.ImportFrom)
        return "\n\n".join(step.text for step in self.steps if not isinstance(step.node, imports))


def _check_call(node: ast.AST) -> tuple[str, ast.expr] | None:
    if not isinstance(node, ast.Call) or ast.unparse(node.func).rpartition(".")[2] != "check":
        return None
    given = dict(zip(("name", "answer"), node.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
    name = given.get("name")
    if isinstance(name, ast.Constant) and isinstance(name.value, str) and "answer" in given:
        return name.value, given["answer"]
    return None


class Program:
    """One file's statements. A position is an index into them."""

    def __init__(self, statements: list[Statement]) -> None:
        self._statements = statements
        self._binders: defaultdict[str, list[int]] = defaultdict(list)
        self._checks: dict[str, tuple[int, ast.expr]] = {}
        for at, statement in enumerate(statements):
            for name in statement.binds:
                self._binders[name].append(at)
            for node in ast.walk(statement.node) if statement.node else ():
                if call := _check_call(node):
                    self._checks[call[0]] = at + 1, call[1]
        self._changes = [self._changed_by(statement) for statement in statements]

    def _nodes_binding(self, name: str) -> list[ast.stmt | None]:
        return [self._statements[at].node for at in self._binders[name]]

    def _is_mutable(self, name: str) -> bool:
        """Passing a module, a function or a literal number to a call does not change it."""
        return any(
            isinstance(node, ast.Assign | ast.AnnAssign)
            and not isinstance(node.value, ast.Constant)
            for node in self._nodes_binding(name)
        )

    def _changed_by(self, statement: Statement) -> set[str]:
        changed = statement.changes | set(filter(self._is_mutable, statement.lends))
        if not isinstance(statement.node, ast.FunctionDef):
            for function in (
                self._statements[at] for n in statement.reads for at in self._binders[n]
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

    def _sources(self, name: str, before: int) -> list[int]:
        """What gives `name` its value there: earlier statements, or else the next to bind it."""
        found = []
        for at in reversed(range(before)):
            statement = self._statements[at]
            if name in statement.binds or ANY_NAME in statement.binds or name in self._changes[at]:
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
            for at in self._sources(name, before):
                needed.add(at)
                statement = self._statements[at]
                more = {(read, at) for read in statement.reads}
                # A function sees its globals as they are when it is called or compiled.
                more |= {(read, when) for read in statement.reads_later for when in (before, end)}
                waiting |= more - asked
        return needed

    def _in_order(self, needed: set[int]) -> list[Statement]:
        """The file's order, except that what comes too late is moved before its first use."""
        order: list[Statement] = []
        left = set(needed)

        def place(at: int) -> None:
            if at in left:
                left.remove(at)
                statement = self._statements[at]
                for name in sorted(statement.reads | statement.reads_later):
                    for source in sorted(self._sources(name, at)):
                        place(source)
                order.append(statement)

        for at in sorted(needed):
            place(at)
        return order

    def _answer(self, expression: ast.expr, end: int) -> Answer | None:
        names = {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}
        sources = [self._statements[at] for at in self._sources(root(expression), end)]
        named = [statement for statement in sources if root(expression) in statement.binds]
        if not (definitions := named or sources):
            return None
        steps = self._in_order(self._needed(names, end))
        return Answer(ast.unparse(expression), definitions[0].place, steps)

    def answer(self, exercise: str) -> Answer | None:
        """What the last `check` of the exercise is given, or else what last took its name."""
        end, expression = self._checks.get(exercise, (len(self._statements), None))
        is_renamed = expression is not None and ast.unparse(expression) != exercise
        if expression and is_renamed and (answer := self._answer(expression, end)):
            return answer
        if binders := self._binders[exercise]:
            # A new version after the last `check` sees the helpers as they are by then.
            end = end if binders[-1] < end else len(self._statements)
        elif expression is None:
            return None
        return self._answer(ast.Name(exercise), end)
