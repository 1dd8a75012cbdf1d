"""The simulator and the real compiler agree on what compiles, and on what it computes."""

import importlib
import json
import re

import numba
import numpy as np
import pytest

from cudalearn import KernelError
from cudalearn.backend import real_compiler
from cudalearn.sim import cuda
from tests.sim.language import corpus

RECORDED = json.loads((corpus.HERE / "recorded.json").read_text())
each_snippet = pytest.mark.parametrize("name", corpus.SNIPPETS)
APPROXIMATE = re.compile(r"sin|tan|exp|erf|pow|normal|libdevice")
"""float32 functions that a GPU computes to within a few ULP."""


@pytest.mark.filterwarnings("ignore:.*ends a thread")
@each_snippet
def test_does_what_a_gpu_did(name):
    if RECORDED[name] is not None:
        tolerance = 1e-6 if APPROXIMATE.search(corpus.SNIPPETS[name]) else 1e-13
        np.testing.assert_allclose(corpus.run(name, cuda).ravel(), RECORDED[name], rtol=tolerance)
        return
    with pytest.raises(KernelError) as caught:
        corpus.run(name, cuda)
    (finding,) = caught.value.findings
    assert finding.kind == "compile-error"
    assert finding.site.text in corpus.SNIPPETS[name] or "helper" in name or "large" in name


@pytest.mark.compiler
@pytest.mark.filterwarnings("ignore")
@each_snippet
def test_the_real_compiler_still_gives_the_recorded_verdict(name):
    real = importlib.import_module("numba.cuda")
    importlib.import_module("numba.cuda.random")
    parameters = tuple(map(numba.typeof, corpus.arguments().values()))
    with real_compiler.pretending((9, 0)):
        try:
            kernel = real.jit(corpus.function(name, real))
            real_compiler.compiled(kernel, parameters, (9, 0))
            if "large" in name:  # only the linker knows the size of constant memory
                real_compiler.registers(kernel, parameters, (9, 0))
        except real.CudaSupportError:
            raise
        except Exception as error:
            assert RECORDED[name] is None, error
        else:
            assert RECORDED[name] is not None
