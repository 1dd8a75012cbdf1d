"""Every kernel of every chapter: against NumPy, free of faults, and through the real compiler."""

import importlib

import numpy as np
import pytest

from cudalearn import cuda, explain
from cudalearn.backend import real_compiler
from cudalearn.explaining import is_kernel
from tests.chapters import NAMES, all_samples

each_sample = pytest.mark.parametrize("sample", all_samples(), ids=lambda sample: sample.name)


def explained(sample):
    return explain(sample.kernel)[sample.launch](*sample.on_device(cuda))


@each_sample
def test_has_only_the_fault_that_it_is_meant_to(sample):
    kinds = [f.kind for f in explained(sample).findings if f.severity != "advice"]
    assert kinds[:1] == ([sample.fault] if sample.fault else [])


@pytest.mark.parametrize("sample", [s for s in all_samples() if s.expected], ids=lambda s: s.name)
def test_agrees_with_numpy(sample):
    arguments = sample.on_device(cuda)
    sample.kernel[sample.launch](*arguments)
    for place, expected in sample.expected.items():
        got, expected = arguments[place].copy_to_host(), np.asarray(expected)
        if got.dtype.kind in "fc":
            np.testing.assert_allclose(
                got, expected, sample.tolerance, sample.tolerance, equal_nan=False
            )
        else:
            np.testing.assert_array_equal(got, expected)


@pytest.mark.compiler
@each_sample
def test_compiles_to_ptx(sample):
    ptx = real_compiler.compiled(sample.kernel, explained(sample).launch.parameters, (9, 0))
    assert ".visible .entry" in ptx


@pytest.mark.parametrize("name", NAMES)
def test_every_kernel_has_a_sample(name):
    module = importlib.import_module(f"cudalearn.chapters.{name}")
    samples = importlib.import_module(f"tests.chapters.{name}").samples()
    covered = {function for sample in samples for function in explained(sample).launch.sources}
    kernels = [value.py_func for value in vars(module).values() if is_kernel(value)]
    assert [
        k.__name__ for k in kernels if k not in covered and k.__module__.startswith(module.__name__)
    ] == []
