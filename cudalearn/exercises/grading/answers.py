"""Defines one answer in a namespace of its own, and judges it."""

import ast
from typing import Any

from cudalearn.exercises import checking
from cudalearn.exercises.grading.marks import Mark
from cudalearn.exercises.grading.slicing import Answer
from cudalearn.exercises.grading.statements import Statement
from cudalearn.exercises.model import Exercise

_LONGEST_TEXT = 10_000


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]} [and more]"


def _described(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return "it calls sys.exit()"
    return f"{type(error).__name__}: {error}"


def _run(step: Statement, namespace: dict[str, Any]) -> str:
    """What went wrong, if anything."""
    trouble = step.error
    if step.node is not None:
        try:
            exec(compile(ast.Module([step.node], []), step.cell, "exec"), namespace)
        except BaseException as error:
            trouble = _described(error)
    if trouble and step.replaces:
        for name in step.binds:  # an older value must not be judged in place of the new one
            namespace.pop(name, None)
    return trouble and f"{step.place} failed: {trouble}"


def mark(exercise: Exercise, answer: Answer, seed: int) -> Mark:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    troubles = [trouble for step in answer.steps if (trouble := _run(step, namespace))]
    picture = ""
    try:
        verdict = checking.judge(exercise, eval(answer.expression, namespace), seed)
    except BaseException as error:
        status = "memory" if isinstance(error, MemoryError) else "error"
        # After a failed definition, the missing name is only a consequence.
        is_consequence = troubles and isinstance(error, NameError)
        reasons = troubles if is_consequence else [*troubles, f"It stopped: {_described(error)}"]
    else:
        if (failure := verdict.failure) is None:
            status, reasons = "solved", [verdict.message]
        else:
            status = "blank" if failure.blank else "error" if failure.stage == "runs" else "wrong"
            reasons = [*troubles, verdict.message]
            picture = failure.picture.svg if failure.picture else ""
    return Mark(
        status, shortened("\n".join(reasons)), answer.place, shortened(answer.code), picture
    )
