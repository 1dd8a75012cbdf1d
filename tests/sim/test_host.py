"""The host API. Tests that use `cuda` run on either back end, so a GPU vouches for them."""

import collections
import math
import subprocess
import sys
import time

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cudalearn import KernelError, cuda, limits
from cudalearn.sim import cuda as simulated
from cudalearn.sim.engine import progress
from cudalearn.sim.native.compiling import Library
from tests.sim import kernel_of, kinds, recorded

MATRIX = np.arange(12.0).reshape(3, 4)


@cuda.jit
def add_to(a, amount):
    i = cuda.grid(1)
    if i < a.size:
        a[i] += amount


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[1],
        lambda a: a[:, 1],
        lambda a: a[1:, ::2],
        lambda a: a[-1, -1],
        lambda a: a.T,
        lambda a: a.reshape(2, 6),
        lambda a: a.ravel()[3:9],
        lambda a: a[:1].squeeze(),
        lambda a: a.view(np.int32),
    ],
)
def test_views_match_numpy(view):
    assert_array_equal(np.asarray(view(cuda.to_device(MATRIX))), view(MATRIX), strict=True)


def test_a_view_shares_memory_and_a_transpose_does_not():
    a, expected = cuda.to_device(MATRIX), MATRIX.copy()
    add_to[1, 3](a[:, 2], 10)
    add_to[1, 3](a.T[0], 99)
    a[0, :2] = 7
    expected[:, 2] += 10
    expected[0, :2] = 7
    assert_array_equal(a.copy_to_host(), expected)


def test_fortran_order_is_kept():
    a = cuda.to_device(np.asfortranarray(MATRIX))
    assert a.is_f_contiguous() and cuda.device_array_like(a).strides == (8, 24)
    assert_array_equal(a.copy_to_host(), MATRIX)


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda a: cuda.to_device(MATRIX[:, 0]), ValueError),
        (lambda a: a.copy_to_host(np.zeros(3)), ValueError),
        (lambda a: a.copy_to_device(MATRIX.astype(np.float32)), TypeError),
        (lambda a: a + 1, TypeError),
        (lambda a: a[5], IndexError),
        (lambda a: cuda.device_array(2.5), TypeError),
    ],
)
def test_mistakes(mistake, error):
    with pytest.raises(error):
        mistake(cuda.to_device(MATRIX))


def test_forall_signatures_and_tuples():
    pair = collections.namedtuple("Pair", "array amount")

    @cuda.jit("void(float32[:], float32)")
    def typed(a, amount):
        a[0] += amount

    @cuda.jit
    def from_tuple(both):
        both.array[1] += both.amount

    a = cuda.to_device(np.zeros(3000, np.float32))
    add_to.forall(a.size)(a, 1)
    typed[1, 1](a, 2)
    from_tuple[1, 1](pair(a, 5))
    assert (a[0], a[1], a[2999]) == (3, 6, 1)


def test_hints_say_which_way_to_copy():
    kept, changed = np.zeros(2), np.zeros(2)
    add_to[1, 2](cuda.In(kept), 1)
    add_to[1, 2](cuda.InOut(changed), 1)
    assert (kept[0], changed[0]) == (0, 1)


def test_mapped_memory_is_the_hosts_own():
    host = np.zeros(4)
    with cuda.mapped(host) as seen_by_device:
        add_to[1, 4](seen_by_device, 2)
        cuda.synchronize()
    assert_array_equal(host, 2)


def test_packed_records():
    @cuda.jit
    def halve(records):
        records[cuda.grid(1)].x /= 2

    records = np.array([(k + 0.1, k) for k in range(5)], [("x", "f8"), ("k", "i4")])
    halve[1, 5](records)
    assert records.tolist() == [((k + 0.1) / 2, k) for k in range(5)]
    with pytest.raises(Exception, match="not aligned"):
        halve[1, 5](np.zeros(5, [("k", "i4"), ("x", "f8")]))


def test_reduce():
    assert (
        cuda.reduce(lambda a, b: max(a, b))(cuda.to_device(np.arange(1000) * 7 % 501), init=-1)
        == 500
    )


def test_debug_brings_exceptions_to_the_host():
    @cuda.jit(debug=True, opt=False)
    def divide(a):
        a[0] = 1 // a[1]

    with pytest.raises(ZeroDivisionError):
        divide[1, 1](np.zeros(2, np.int64))


def test_random_states_skip_ahead_like_jumps():
    states = simulated.random.create_xoroshiro128p_states(7, seed=3).copy_to_host()
    later = simulated.random.create_xoroshiro128p_states(2, seed=3, subsequence_start=5)
    assert_array_equal(later.copy_to_host(), states[5:])
    kernel_of("cuda.random.xoroshiro128p_jump(a, 0)", "a")[1, 1](later)
    assert later.copy_to_host()[0] == states[6]


def test_print_waits_for_synchronize(capsys):
    kernel_of('print("t", t, 1.5, t == 0, (t, 2), cuda.blockDim)', "")[1, 2]()
    assert capsys.readouterr().out == ""
    simulated.synchronize()
    assert (
        capsys.readouterr().out
        == "t 0 1.500000 True (0, 2) (2, 1, 1)\nt 1 1.500000 False (1, 2) (2, 1, 1)\n"
    )


def test_an_array_that_does_not_fit_the_signature_is_refused():
    typed = simulated.jit("void(float32[:])")(lambda a: None)
    with pytest.raises(KernelError, match="asks for a 1-D array of float32"):
        typed[1, 1](np.zeros(2))


def test_nothing_leaks_into_njit():
    floor = kernel_of("out[0] = math.floor(a[0])")
    floor[1, 1](np.ones(1), np.ones(1))
    assert isinstance(numba.njit(lambda x: math.floor(x))(1.5), int)


def test_limits_refuse_at_once_and_can_be_raised(monkeypatch):
    kernel = kernel_of("pass", "")
    (finding,) = recorded(lambda: kernel[2**30, 1024]()).findings
    assert "cudalearn.limits.threads" in finding.message
    with pytest.raises(MemoryError, match=r"limits\.array_bytes"):
        simulated.device_array(2**40)
    monkeypatch.setattr(limits, "threads", 63)
    assert kinds(recorded(lambda: kernel[2, 32]())) == ["limit"]
    monkeypatch.setattr(limits, "threads", 64)
    assert kinds(recorded(lambda: kernel[2, 32]())) == []


def test_a_long_launch_shows_progress_and_survives_an_interrupt(monkeypatch, capsys):
    kernel, out, tick = (
        kernel_of("for k in range(n): out[i] += 1", "out, n"),
        np.zeros(4),
        progress.Progress.tick,
    )

    def interrupt(self, done):
        tick(self, done)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(progress, "_QUIET_SECONDS", 0)
        patch.setattr(progress.Progress, "tick", interrupt)
        kernel[1, 4](out, 10**15)
    assert "Simulating `kernel`: 0 of 1 blocks" in capsys.readouterr().err
    kernel[1, 4](out, 3)
    assert_array_equal(out, 3)


def test_progress_gives_the_time_left(monkeypatch, capsys):
    line = progress.Progress("kernel", 4000)
    later = time.monotonic() + 60, time.thread_time() + 60
    monkeypatch.setattr(progress.time, "monotonic", lambda: later[0])
    monkeypatch.setattr(progress.time, "thread_time", lambda: later[1])
    line.tick(1000)
    assert "1,000 of 4,000 blocks done in 60 s, about 3 min left" in capsys.readouterr().err


def test_a_launch_that_only_waited_or_compiled_shows_no_progress(monkeypatch, capsys):
    line = progress.Progress("kernel", 1)
    later = time.monotonic() + 60, time.thread_time() + 60
    monkeypatch.setattr(progress.time, "monotonic", lambda: later[0])
    line.tick(0)
    monkeypatch.setattr(progress.time, "monotonic", lambda: later[0] + 1)
    monkeypatch.setattr(progress.time, "thread_time", lambda: later[1])
    monkeypatch.setattr(Library, "seconds_compiling", Library.seconds_compiling + 60)
    line.tick(0)
    assert capsys.readouterr().err == ""


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, cudalearn; print({'numba', 'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
