"""Runs an answer on one case, on a simulated GPU of its own."""

import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cudalearn import explaining
from cudalearn.exercises.model import Blank, Case
from cudalearn.explaining import estimating, redirection
from cudalearn.explaining.stand_ins import StandIns
from cudalearn.pictures.drawable import errors_of
from cudalearn.pictures.estimates import Estimate
from cudalearn.pictures.report import Report
from cudalearn.sim import cuda, front_door
from cudalearn.sim.allocation import UNWRITTEN
from cudalearn.sim.findings import KernelError
from cudalearn.sim.front_door import Backlog, Session

_LOOP_STEPS = 20_000  # the cases are small, so a loop that goes on for long is a mistake
_SNAPSHOT_BYTES = 2**21
_FULL_SIZE_WARP_INSTRUCTIONS = 2 * 10**9
_STILL_COPYING = "It returns while a copy to the host is still in flight. Wait for every stream."


@dataclass(frozen=True)
class Attempt:
    case: Case
    report: Report
    arguments: dict[str, Any]
    """As they are after the run."""
    crash: str


def fresh(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(fresh, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def on_device(value: Any, api: Any = cuda) -> Any:
    if isinstance(value, Blank):
        return api.device_array(value.shape, value.dtype)
    return api.to_device(value) if isinstance(value, np.ndarray) else value


def _in_pinned_memory(value: Any, api: Any) -> np.ndarray:
    pinned: np.ndarray = api.pinned_array(value.shape, value.dtype)
    if isinstance(value, Blank):
        pinned.view(np.uint8).fill(UNWRITTEN)
    else:
        pinned[...] = value
    return pinned


def placed(case: Case, api: Any = cuda) -> dict[str, Any]:
    """The arguments, each in the memory that the answer gets it in."""
    if case.launch is not None:
        return {name: on_device(value, api) for name, value in case.arguments.items()}
    ways = {"device": on_device, "pinned": _in_pinned_memory}
    return {
        name: ways[case.memory[name]](value, api) if name in case.memory else fresh(value)
        for name, value in case.arguments.items()
    }


def _described(error: Exception, answer: Any) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == answer.__code__.co_filename]
    where = f"\n  line {own[-1].lineno}   {own[-1].line}" if own else ""
    return f"{type(error).__name__}: {error}{where}"


def _run(answer: Any, case: Case, session: Session) -> Attempt:
    arguments: dict[str, Any] = {}
    crash = ""

    def work(copies: StandIns) -> Any:
        nonlocal crash
        arguments.update(placed(case))
        if case.launch is not None:
            return front_door.launch(answer, case.launch, tuple(arguments.values()))
        session.restart_timeline()
        try:
            with redirection.to_simulator(answer, copies), redirect_stdout(session.output):
                result = answer(*arguments.values())
            session.finish()
            return result
        except KernelError:
            raise
        except Exception as error:
            crash = _described(error, answer)
            return None

    session.stops_at_breakpoints = False
    report = explaining.simulate("" if case.launch else answer.__name__, work, session)
    return Attempt(case, report, arguments, crash)


def run(answer: Any, case: Case, *, skip_kernels: bool = False) -> Attempt:
    session = Session(recording=True, isolated=True, tracing=True)
    session.loop_steps = _LOOP_STEPS
    session.skips_kernels = skip_kernels
    if case.launch is None and not skip_kernels:
        session.snapshot_bytes, session.shows_timeline = _SNAPSHOT_BYTES, True
    return _run(answer, case, session)


def run_against(answer: Any, case: Case, seconds: float) -> tuple[Attempt, Estimate | None]:
    """Estimates a host function. Only if it takes no longer than this are its results complete."""
    session = estimating.estimating_session(backlog := Backlog(_FULL_SIZE_WARP_INSTRUCTIONS))
    attempt = _run(answer, case, session)
    if attempt.crash or errors_of(attempt.report) or not backlog.estimates:
        return attempt, None
    if session.queues.pending:
        return replace(attempt, crash=_STILL_COPYING), None
    estimate = estimating.of_session(answer.__name__, session)
    if estimate.seconds <= seconds:
        try:
            backlog.catch_up()
        except KernelError as error:
            session.findings += error.findings
    return attempt, estimate


def run_large_without_kernels(answer: Any, case: Case) -> Attempt:
    return _run(answer, case, estimating.estimating_session(Backlog(allowance=0)))
