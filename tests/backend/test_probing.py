"""Choosing the back end, on made-up machines and on a real GPU."""

import os
import subprocess
import sys
import types
import warnings

import numba
import numpy as np
import pytest

from cudalearn import backend
from cudalearn.backend import driver, first_launch, probing, real_compiler
from cudalearn.sim import cuda as simulated
from cudalearn.sim.runtime.session import Session, using

choose = backend.name.__wrapped__

KEPLER, GTX_1080, V100, T4, H100 = (3, 7), (6, 1), (7, 0), (7, 5), (9, 0)
CU12 = {"numba-cuda": "0.30.4", "nvidia-cuda-nvrtc-cu12": "12.9.86"}
CU13 = {"numba-cuda": "0.30.4", "nvidia-nvvm": "13.0.88", "nvidia-cuda-nvrtc": "13.0.88"}


class Driver:
    """Answers as libcuda does: a status is returned, and a result is written through a pointer."""

    def __init__(self, version, capability):
        self.version, self.capability = version, capability

    def __getattr__(self, name):
        return {
            "cuInit": lambda _: 0 if self.capability else 100,
            "cuGetErrorName": lambda _, out: self.write(out, b"CUDA_ERROR_NO_DEVICE"),
            "cuDriverGetVersion": lambda out: self.write(out, self.version),
            "cuDeviceGet": self.write,
            "cuDeviceGetAttribute": lambda out, attribute, _: self.write(
                out, dict(zip((75, 76), self.capability, strict=True))[attribute]
            ),
        }[name]

    @staticmethod
    def write(pointer, value):
        pointer.contents.value = value
        return 0


def refusing(_):
    raise RuntimeError("no kernel image\nis available")


def doing_nothing(_):
    return {(1, 1): lambda *_: None}


def warning(function):
    warnings.warn("Grid size 1 is small", stacklevel=1)
    return simulated.jit(function)


@pytest.fixture
def machine(monkeypatch):
    """Sets up a driver and packages. The simulator plays the GPU, and its session is returned."""

    def set_up(version, capability, packages, jit=simulated.jit, numpy="2.4.0"):
        library = Driver(version, capability) if version else None
        monkeypatch.setattr(driver, "_library", lambda: library)
        monkeypatch.setattr(probing, "installed_version", packages.get)
        monkeypatch.setattr(np, "__version__", numpy)
        cuda = types.ModuleType("numba.cuda")
        cuda.to_device, cuda.jit = simulated.to_device, jit
        monkeypatch.setitem(sys.modules, "numba.cuda", cuda)
        return session

    monkeypatch.delenv(backend.VARIABLE, raising=False)
    first_launch.failure.cache_clear()
    with using(Session(recording=True)) as session:
        yield set_up
    first_launch.failure.cache_clear()


@pytest.mark.parametrize(
    ("version", "capability", "extra"),
    [
        (13000, GTX_1080, "cu12"),
        (13000, V100, "cu12"),
        (13000, T4, "cu13"),
        (13020, H100, "cu13"),
        (12040, H100, "cu12"),
    ],
)
def test_the_extra_suits_both_the_gpu_and_the_driver(machine, version, capability, extra):
    machine(version, capability, {})
    assert probing.obstacle().endswith(f'run --extra {extra} ...` or `pip install ".[{extra}]"`.')


@pytest.mark.parametrize("packages", [CU13, CU13 | CU12], ids=["alone", "beneath cu12"])
@pytest.mark.parametrize(
    ("version", "capability", "cause"),
    [(13000, GTX_1080, "7.5 and this GPU has 6.1"), (12080, H100, "supports CUDA 12.8")],
)
def test_the_wrong_extra_must_be_removed(machine, packages, version, capability, cause):
    machine(version, capability, packages, refusing)
    obstacle = probing.obstacle()
    assert obstacle.startswith("CUDA 13 is installed, but") and cause in obstacle
    assert "`uv run --exact --extra cu12 ...`" in obstacle
    assert 'uninstall -y nvidia-nvvm nvidia-cuda-nvrtc` and then `pip install ".[cu12]"' in obstacle


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ((11080, T4, {}), "Update it"),
        ((13000, None, CU13), r"cannot be opened \(CUDA_ERROR_NO_DEVICE\)"),
        ((12040, KEPLER, CU12), "has compute capability 3.7, and numba-cuda needs 5.0"),
        ((13000, H100, {}), "numba-cuda is not installed"),
        ((13000, H100, CU13, simulated.jit, "2.5.1"), "NumPy 2.5.1"),
        ((13000, H100, CU13, refusing), r"\(RuntimeError: no kernel image is available\)"),
        ((13000, H100, CU13, doing_nothing), r"computed 0 \+ 1 = 0"),
    ],
)
def test_an_unusable_gpu_is_explained_in_one_line(machine, monkeypatch, capsys, setup, words):
    machine(*setup)
    assert choose() == "sim"
    assert capsys.readouterr().err.splitlines() == [
        f"cudalearn is using the simulator: {probing.obstacle()}"
    ]
    monkeypatch.setenv(backend.VARIABLE, "GPU")
    with pytest.raises(backend.BackendError, match=words):
        choose()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("capability", "packages"), [(GTX_1080, CU12), (H100, CU12), (H100, CU13)])
def test_a_working_gpu_is_proved_once_and_silently(machine, capsys, capability, packages):
    session = machine(13000, capability, packages, warning)
    assert (choose(), probing.obstacle()) == ("gpu", None)
    assert [launch.kernel for launch in session.launches] == ["cudalearn_gpu_check"]
    assert capsys.readouterr() == ("", "")


def test_asking_for_the_simulator_launches_nothing(machine, monkeypatch):
    session = machine(13000, H100, CU13)
    monkeypatch.setenv(backend.VARIABLE, "sim")
    assert (choose(), session.launches) == ("sim", [])


def test_having_no_driver_is_not_worth_a_word(machine, capsys):
    machine(None, None, {})
    assert (choose(), capsys.readouterr().err) == ("sim", "")


@pytest.mark.parametrize(("numpy", "usable"), [("2.4.6", True), ("2.5.0", False)])
def test_the_compiler_is_not_used_with_a_numpy_that_breaks_it(machine, numpy, usable):
    machine(None, None, CU13, numpy=numpy)
    assert real_compiler.is_installed() == usable


@pytest.mark.compiler
def test_the_real_compiler_takes_the_first_kernel():
    kernel = simulated.jit(first_launch.cudalearn_gpu_check)
    assert "st.global" in real_compiler.compiled(kernel, (numba.int32[::1],), T4)


@pytest.mark.gpu
def test_the_driver_and_numba_see_the_same_gpu():
    assert driver.capability() == tuple(backend.cuda.get_current_device().compute_capability)


def chosen_in_a_new_process(before="", **variables):
    code = f"{before}\nfrom cudalearn import backend\nprint(backend.name())"
    environment = os.environ | {backend.VARIABLE: "auto"} | variables
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    return done.stdout.strip(), done.stderr


@pytest.mark.gpu
def test_a_real_gpu_is_proved_silently():
    assert chosen_in_a_new_process() == ("gpu", "")


@pytest.mark.gpu
def test_a_hidden_gpu_gives_the_simulator():
    name, said = chosen_in_a_new_process(CUDA_VISIBLE_DEVICES="")
    assert name == "sim" and "CUDA_ERROR_NO_DEVICE" in said


@pytest.mark.gpu
def test_a_real_gpu_that_opens_but_cannot_compile_gives_the_simulator():
    name, said = chosen_in_a_new_process(
        "from numba.cuda.cudadrv import nvvm\nnvvm.CompilationUnit.compile = None"
    )
    assert name == "sim" and "a first kernel failed on the GPU (TypeError" in said
