"""The experiment behind each "make it faster" exercise: its starter and its solution, timed."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial
from cudalearn.exercises import attempts
from cudalearn.exercises.model import Case

HostFunction = Callable[..., None]


def _require_right(out: Any, expected: np.ndarray) -> None:
    result = out if isinstance(out, np.ndarray) else out.copy_to_host()
    np.testing.assert_allclose(result, expected, 1e-5, 1e-5)


def _trials(
    routes: dict[str, HostFunction],
    case_of: Callable[..., Case],
    specification: Callable[..., Any],
    size: int,
) -> Iterator[Trial]:
    """The last argument is the result."""
    case = case_of(np.random.default_rng(0), size)
    expected = specification(
        *(case.arguments[name] for name in signature(specification).parameters)
    )
    for label, route in routes.items():
        arguments = list(attempts.placed(case, cuda).values())
        verify = partial(_require_right, arguments[-1], expected)
        yield Trial(label, partial(route, *arguments), verify, timer=timing.by_host)


def before_and_after(
    title: str,
    starter: HostFunction,
    solution: HostFunction,
    case_of: Callable[..., Case],
    specification: Callable[..., Any],
    size: int,
    test_size: int,
) -> Experiment:
    trials = partial(
        _trials, {"the starter": starter, "the solution": solution}, case_of, specification
    )
    return Experiment(solution.__name__, title, trials, size, test_size)
