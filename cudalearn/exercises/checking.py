"""Judges an answer: it compiles, has no faults, is right, spares its inputs and is in budget."""

import inspect
import traceback
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from io import StringIO
from typing import Any

import numpy as np

from cudalearn import explaining
from cudalearn.exercises import comparing
from cudalearn.exercises.displays import Failure, Verdict
from cudalearn.exercises.model import Blank, Case, Exercise
from cudalearn.explaining import redirection
from cudalearn.explaining.stand_ins import StandIns
from cudalearn.pictures.report import Report
from cudalearn.sim import cuda
from cudalearn.sim.findings import KernelError
from cudalearn.sim.host import launching
from cudalearn.sim.host.session import Session
from cudalearn.sim.limits import limits

_LOOP_STEPS = 20_000
_STAGES = ("runs", "faults", "results", "inputs", "budget")


@dataclass
class _Attempt:
    case: Case
    report: Report
    arguments: dict[str, Any] = field(default_factory=dict)
    """As they are after the run."""
    crash: str = ""


def expected_values(exercise: Exercise, case: Case) -> tuple[Any, ...]:
    names = inspect.signature(exercise.specification).parameters
    result = exercise.specification(**{name: fresh(case.arguments[name]) for name in names})
    return tuple(result) if len(exercise.outputs) > 1 else (result,)


def cases_of(exercise: Exercise, seed: int = 0) -> list[Case]:
    return list(exercise.cases(np.random.default_rng([seed, zlib.crc32(exercise.name.encode())])))


def fresh(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def on_device(value: Any, api: Any = cuda) -> Any:
    if isinstance(value, Blank):
        return api.device_array(value.shape, value.dtype)
    return api.to_device(value) if isinstance(value, np.ndarray) else value


@contextmanager
def _impatient() -> Iterator[None]:
    """The cases are small, so a loop that goes on for long is a mistake."""
    before, limits.loop_steps = limits.loop_steps, _LOOP_STEPS
    try:
        with redirect_stdout(StringIO()):
            yield
    finally:
        limits.loop_steps = before


def _attempt(answer: Any, case: Case, *, skip_kernels: bool = False) -> _Attempt:
    arguments: dict[str, Any] = {}
    crash = ""

    def work(copies: StandIns) -> Any:
        nonlocal crash
        if case.launch is not None:
            arguments.update({name: on_device(value) for name, value in case.arguments.items()})
            return launching.launch(answer, case.launch, tuple(arguments.values()))
        arguments.update({name: fresh(value) for name, value in case.arguments.items()})
        try:
            with redirection.to_simulator(answer, copies):
                result = answer(*arguments.values())
            session.finish()
            return result
        except KernelError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if frame.filename == answer.__code__.co_filename]
            where = f"\n  line {own[-1].lineno}   {own[-1].line}" if own else ""
            crash = f"{type(error).__name__}: {error}{where}"
            return None

    session = Session(recording=True, isolated=True, tracing=True)
    session.skips_kernels = skip_kernels
    with _impatient():
        report = explaining.simulate("" if case.launch else answer.__name__, work, session)
    return _Attempt(case, report, arguments, crash)


def _wrong_sort(exercise: Exercise, case: Case, answer: Any) -> str | None:
    if case.launch is not None and not explaining.is_kernel(answer):
        return "The answer must be a kernel. Put @cuda.jit above it, and pass it without brackets."
    if case.launch is None and not inspect.isfunction(answer):
        return "The answer must be an ordinary function, which launches kernels itself."
    names = inspect.signature(getattr(answer, "py_func", answer)).parameters
    if len(names) != len(case.arguments):
        return f"`{exercise.name}` must take ({', '.join(case.arguments)}), as the starter does."
    return None


def _wrong_result(exercise: Exercise, attempt: _Attempt) -> Failure | None:
    if attempt.case.launch is not None:
        results = [attempt.arguments[name] for name in exercise.outputs]
    else:
        returned = attempt.report.result
        several = len(exercise.outputs) > 1 and isinstance(returned, tuple | list)
        results = list(returned) if several else [returned]
        if returned is None or len(results) != len(exercise.outputs):
            return Failure(
                "results",
                f"It does not return {' and '.join(exercise.outputs)} yet.",
                blank=returned is None,
            )
    expected = expected_values(exercise, attempt.case)
    for name, result, wanted in zip(exercise.outputs, results, expected, strict=True):
        if (
            attempt.case.launch is None
            and cuda.is_cuda_array(result)
            and not isinstance(result, np.ndarray)
        ):
            return Failure(
                "results", "The result is still on the device. Return its .copy_to_host()."
            )
        if failure := comparing.difference(name, result, np.asarray(wanted), exercise.tolerance):
            return failure
    return None


def _first_failure(exercise: Exercise, answer: Any, attempt: _Attempt) -> Failure | None:
    case, report = attempt.case, attempt.report
    if attempt.crash:
        return Failure("runs", attempt.crash)
    for finding in report.findings:
        if finding.is_fault or finding.severity == "error":
            stops = finding.kind in ("compile-error", "not-simulated")
            return Failure("runs" if stops else "faults", finding.message, kind=finding.kind)
    if failure := _wrong_result(exercise, attempt):
        return failure
    if case.launch is None and not _wrong_result(
        exercise, _attempt(answer, case, skip_kernels=True)
    ):
        return Failure(
            "results",
            "The result does not depend on any kernel: the host did the work.",
            kind="host",
        )
    for name, before in case.arguments.items():
        is_input = isinstance(before, np.ndarray) and (
            case.launch is None or name not in exercise.outputs
        )
        if (
            is_input
            and comparing.contents(attempt.arguments[name])[0].tobytes() != before.tobytes()
        ):
            return Failure(
                "inputs",
                f"The result is right, but `{name}` was changed. Leave inputs as they are.",
            )
    for budget in exercise.budgets:
        if not budget.allows(used := budget.used(report, case)):
            figure = f"{used:,.0f}" if used >= 100 else f"{used:.3g}"
            message = f"The result is right, but the budget is {budget}, and this has {figure}."
            return Failure("budget", f"{message}\n{budget.advice}", kind=budget.what)
    return None


def judge(exercise: Exercise, answer: Any, seed: int = 0) -> Verdict:
    """The failure at the earliest stage, on the smallest input that shows it."""
    cases = cases_of(exercise, seed)
    if complaint := _wrong_sort(exercise, cases[0], answer):
        return Verdict(exercise, len(cases), Failure("runs", complaint))
    worst: tuple[Failure, Case] | None = None
    for case in cases:
        failure = _first_failure(exercise, answer, _attempt(answer, case))
        if failure and (
            worst is None or _STAGES.index(failure.stage) < _STAGES.index(worst[0].stage)
        ):
            worst = failure, case
        if failure and (failure.blank or failure.stage in _STAGES[:2]):
            break
    return Verdict(exercise, len(cases), *(worst or ()))
