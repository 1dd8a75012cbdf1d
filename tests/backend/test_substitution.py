"""Programs that are written for numba-cuda-mlir run on the simulator."""

import json
import os

import pytest

from tests.cli.test_cli import cudalearn

IMPORTS = """\
import importlib.util
import numpy as np
import numba.cuda
import numba_cuda_mlir
import numba_cuda_mlir.cuda as aliased
import numba_cuda_mlir.cuda.random
from numba_cuda_mlir import cuda, types
from numba_cuda_mlir.cuda import grid, int32, jit, shared
from numba_cuda_mlir.cuda.local import array
from numba_cuda_mlir.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32
from numba_cuda_mlir.numba_cuda import types as inner_types
from numba_cuda_mlir.numba_cuda.cudadrv.devicearray import DeviceNDArray
from numba_cuda_mlir.types import float32

assert cuda is aliased is numba_cuda_mlir.cuda is numba.cuda
assert importlib.util.find_spec("numba_cuda_mlir")

@jit(types.void(float32[::1], int32))
def fill(a, value):
    tile, own = cuda.shared.array(4, inner_types.float32), array(1, cuda.types.float32)
    own[0] = tile[grid(1)] = value
    a[grid(1)] = tile[grid(1)] + own[0]

a = cuda.device_array(4, np.float32)
fill[1, 4](a, 3)
print(a.copy_to_host(), isinstance(a, DeviceNDArray))
"""

ANSWER = """\
from numba_cuda_mlir import cuda

@cuda.jit
def add_ten(a, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + 10
"""


@pytest.fixture(params=["installed", "not installed"])
def successor(request, tmp_path, monkeypatch):
    if request.param == "installed":
        (package := tmp_path / "site" / "numba_cuda_mlir").mkdir(parents=True)
        (package / "__init__.py").write_text("raise SystemExit('the real one was imported')")
        monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)


def test_every_usual_import_is_simulated_under_run(tmp_path, successor):
    (tmp_path / "s.py").write_text(IMPORTS)
    result = cudalearn(tmp_path, "run", "--report", "report.json", "s.py")
    assert (result.returncode, result.stdout) == (0, "[6. 6. 6. 6.] True\n"), result.stderr
    assert len(json.loads((tmp_path / "report.json").read_bytes())["launches"]) == 1


def test_an_answer_gets_its_point_under_grade(tmp_path, successor):
    (tmp_path / "student.py").write_text(ANSWER)
    assert "student: 1 of " in cudalearn(tmp_path, "grade", "--chapter", "0", "student.py").stdout


def test_what_is_not_simulated_is_named(tmp_path):
    (tmp_path / "s.py").write_text("from numba_cuda_mlir import extending")
    assert "cuda_mlir.extending is not simulated" in cudalearn(tmp_path, "run", "s.py").stderr
