"""A kernel that changes little is still no copy."""

import numpy as np
import pytest

from cudalearn.exercises import Case, Exercise, checking
from cudalearn.sim import cuda
from tests.sim import kernel_of


@pytest.mark.parametrize(
    ("values", "specification", "result"),
    [
        (np.arange(1, 9) * (1 + 2j), lambda a: a.conj(), "a[i].conjugate()"),
        (np.arange(1, 9) << 40, lambda a: a + 1, "a[i] + 1"),
    ],
    ids=["imaginary parts", "low bits"],
)
def test_a_change_that_float32_would_hide_is_the_kernels_work(values, specification, result):
    exercise = Exercise(
        name="small_change",
        chapter=101,
        title="",
        task="",
        specification=specification,
        cases=lambda _: [Case("8 elements", {"a": values})],
    )
    kernel = kernel_of(f"out[i] = {result}")

    def answer(a):
        out = cuda.device_array_like(a)
        kernel[1, 8](cuda.to_device(a), out)
        return out.copy_to_host()

    verdict = checking.judge(exercise, answer)
    assert verdict.passed, verdict
