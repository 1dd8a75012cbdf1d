"""Floats are judged against the error that their arithmetic can have, and no more loosely."""

from dataclasses import replace

import numpy as np
import pytest

from cudalearn.exercises import Blank, Case, Exercise, catalogue, checking
from cudalearn.pictures.source import source_of
from tests.chapters import typed_in
from tests.sim import kernel_of


def summing(specification, size=1000, low=-4):
    def cases(rng):
        a = rng.uniform(low, 4, size).astype(np.float32)
        yield Case(f"{size}", {"a": a, "out": np.zeros(1, np.float32)}, (-(-size // 128), 128))

    return Exercise(
        name="total", chapter=101, title="", task="", specification=specification, cases=cases
    )


def adding(term, guard="a.size"):
    return kernel_of(f"if i < {guard}: cuda.atomic.add(out, 0, {term})")


TOTAL = summing(lambda a: a.sum(keepdims=True))


@pytest.mark.parametrize(
    ("exercise", "term", "seeds"),
    [
        (TOTAL, "a[i]", 300),
        (summing(lambda a: (a * a - np.float32(5.3)).sum(keepdims=True)), "a[i] ** 2 - 5.3", 100),
        (summing(lambda a: a.sum(keepdims=True), 200_000, low=0), "a[i]", 5),
    ],
)
def test_a_sum_in_the_worst_order_passes_with_every_seed(exercise, term, seeds):
    answer = adding(term)
    assert [seed for seed in range(seeds) if not checking.judge(exercise, answer, seed)] == []


@pytest.mark.parametrize(
    "answer", [adding("a[i]", "a.size - 1"), adding("np.float16(a[i])"), adding("a[i] * 1.001")]
)
def test_a_sum_that_is_slightly_wrong_fails(answer):
    assert not any(checking.judge(TOTAL, answer, seed) for seed in range(10))


def test_a_tolerance_below_the_default_is_taken_as_it_is():
    strict, answer = replace(TOTAL, tolerance=1e-7), adding("a[i]")
    assert not all(checking.judge(strict, answer, seed) for seed in range(5))


def test_a_tie_is_no_rounding_error():
    def cases(rng):
        a = rng.integers(-2, 3, 64).astype(np.float32)
        yield Case("ties", {"a": a, "out": Blank(64)}, (1, 64))

    steps = replace(TOTAL, cases=cases, specification=lambda a: np.where(a > 1, a, 0))
    assert checking.judge(steps, kernel_of("out[i] = a[i] if a[i] > 1 else 0"))
    assert not checking.judge(steps, kernel_of("out[i] = a[i] if a[i] >= 1 else 0"))


def test_large_scores_do_not_excuse_a_softmax_that_is_a_thousandth_off():
    exercise = catalogue.find("softmax_of_columns")
    source = source_of(*exercise.solution).replace("/ total", "/ total * 1.001")
    assert checking.judge(exercise, typed_in(source, exercise)).failure.stage == "results"


def test_a_case_in_which_the_kernel_has_next_to_nothing_to_do():
    exercise = catalogue.find("mend_the_elimination")
    assert checking.judge(exercise, exercise.solution[-1], seed=38)
