"""Runs one file of a submission, and has every attempt at an exercise in it judged.

First the file runs from top to bottom, and each call of `check` counts. Then each answer that was
not judged in that way, because it has no `check` or its cells are out of order, runs by itself.
"""

import __future__

import ast
import sys
from collections.abc import Container
from itertools import groupby
from typing import Any

from cudalearn import exercises
from cudalearn.grading import listings, magics, planning
from cudalearn.grading.listings import Passage
from cudalearn.grading.marking import Entry, Marker, Trouble
from cudalearn.grading.slicing import Answer, Program
from cudalearn.grading.statements import Statement


class _NotJudged:
    """What `check` gives for an exercise that is solved already, or is not being graded."""

    passed, message = True, "It is not judged here."


class FileRun:
    def __init__(
        self, name: str, program: Program, marker: Marker, lessons: Container[str], *, is_lean: bool
    ) -> None:
        self._name, self._path = name, marker.root / name
        self._program, self._marker = program, marker
        modules = planning.modules_that_may_check(self._path)
        self._plan = planning.plan(program, marker.open_exercises, lessons, modules)
        self._positions = sorted(self._plan.needed | (set() if is_lean else self._plan.optional))
        self._lessons = {Passage.of(program.statements[at]) for at in self._plan.lessons}
        self._namespace: dict[str, Any] = {}
        self._flags = self._at = 0
        self._ran: set[int] = set()
        self._judged: set[tuple[str, int]] = set()
        """Each exercise with the positions of its `check`s, and of the answers that they got."""

    def _begin(self) -> None:
        self._namespace.clear()  # functions keep it alive, with all its arrays
        self._namespace, self._flags = magics.new_namespace(self._path), 0
        sys.argv = [self._path.name]
        self._marker.clock.reset()

    def _key(self, at: int) -> str:
        return f"{self._name}: statement {at}"

    def _execute(self, at: int) -> Trouble | None:
        statement, self._at = self._program.statements[at], at
        if statement.node is None:
            return Trouble("error", statement.error)
        if trouble := self._marker.stopped.get(self._key(at)):
            return trouble
        try:
            with self._marker.clock.timing(self._key(at), is_optional=at in self._plan.optional):
                module = ast.Module([statement.node], [])
                code = compile(module, statement.cell, "exec", self._flags)
                self._flags = code.co_flags & __future__.annotations.compiler_flag
                exec(code, self._namespace)
        except BaseException as error:
            return Trouble.of(error)
        return None

    def _go_past(self, at: int, trouble: Trouble) -> Trouble:
        """An older value must not be judged in place of the one that a statement failed to make."""
        statement = self._program.statements[at]
        for name in statement.binds if statement.replaces else ():
            self._namespace.pop(name, None)
        return Trouble(trouble.status, f"{statement.place} failed: {trouble.reason}")

    def _assignments(self, name: str, namespace: dict[str, Any]) -> list[Statement]:
        found = self._program.sources(name, self._at) if namespace is self._namespace else []
        statements = (self._program.statements[at] for at in found)
        return [s for s in statements if name in s.binds and not s.is_import]

    def _is_starter(self, passages: list[Passage]) -> bool:
        return bool(passages) and self._lessons.issuperset(passages)

    def _check(self, name: Any, answer: Any) -> Any:
        passages = list(listings.behind(answer, self._marker.root, self._assignments))
        key = f"{self._key(self._at)}: {name}"
        if not isinstance(name, str) or name not in self._marker.open_exercises:
            if len(passages) > 1:
                self._marker.compile(name, key, answer)
            return _NotJudged()
        self._judged.add((name, self._at))
        if self._namespace.get(name) is answer:
            self._judged.update((name, at) for at in self._program.sources(name, self._at))
        passages = passages or [Passage.of(self._program.statements[self._at])]
        entry = Entry(name, key, passages, self._at, self._is_starter(passages))
        return self._marker.judge(entry, answer)

    def _top_to_bottom(self, *, errors_end_cells: bool) -> bool:
        """Says whether an error kept any statement from running that a `check` needs."""
        self._begin()
        statements, missed = self._program.statements, False
        broken = {statement.cell for statement in statements if statement.node is None}
        for cell, positions in groupby(self._positions, lambda at: statements[at].cell):
            has_ended = errors_end_cells and cell in broken
            for at in positions:
                if not self._marker.open_exercises:
                    return False
                if has_ended:
                    missed |= at in self._plan.needed
                elif (trouble := self._execute(at)) is None:
                    self._ran.add(at)
                elif errors_end_cells and self._key(at) not in self._marker.stopped:
                    has_ended = True
                    self._mention(at, trouble)
                else:
                    self._go_past(at, trouble)
                    self._mention(at, trouble)
        return missed

    def _mention(self, at: int, trouble: Trouble) -> None:
        """A failed `main()` may be why answers are missing, and no mark of theirs can say so."""
        statement = self._program.statements[at]
        if at in self._plan.checking and statement.node and not statement.checks:
            self._marker.say(hint=f"{statement.place} failed: {trouble.reason}")

    def _has_been_judged(self, exercise: str, answer: Answer) -> bool:
        if answer.check is None:
            return (exercise, answer.definition) in self._judged
        is_in_order = answer.steps == sorted(answer.steps) and answer.steps[-1] <= answer.check
        all_ran = self._ran.issuperset(answer.steps)
        return (exercise, answer.check) in self._judged and is_in_order and all_ran

    def _by_itself(self, exercise: str, answer: Answer) -> None:
        self._begin()
        statements = self._program.statements
        troubles = [self._go_past(at, t) for at in answer.steps if (t := self._execute(at))]
        shown = [at for at in answer.steps if not statements[at].is_import]
        passages = [Passage.of(statements[at]) for at in (answer.definition, *shown)]
        position = answer.definition if answer.check is None else answer.check
        key = f"{self._key(position)}: {exercise}"
        entry = Entry(exercise, key, passages, position, self._is_starter(passages), troubles)
        try:
            with self._marker.clock.timing(key):
                if key in self._marker.stopped:
                    value = None
                else:
                    value = eval(answer.expression, self._namespace)
        except BaseException as error:
            # After a failed definition, the missing name is only a consequence.
            is_consequence = troubles and isinstance(error, NameError)
            trouble = Trouble(troubles[0].status, "") if is_consequence else Trouble.of(error)
            self._marker.report(entry, *trouble)
        else:
            self._marker.judge(entry, value)

    def run(self) -> None:
        setattr(exercises, "check", self._check)  # noqa: B010
        # Jupyter ends a cell at an error. But the error may be the grader's alone, such as a
        # package that is missing here, so the rest of the cell then gets a run too.
        if self._path.suffix.lower() == ".py" or self._top_to_bottom(errors_end_cells=True):
            self._top_to_bottom(errors_end_cells=False)
        for exercise in list(self._marker.open_exercises):
            for answer in self._program.answers(exercise):
                is_open = exercise in self._marker.open_exercises
                if is_open and not self._has_been_judged(exercise, answer):
                    self._by_itself(exercise, answer)
        self._namespace.clear()
