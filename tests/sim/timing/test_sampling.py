"""A sample stands for the whole launch, and leaves its arrays alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cudalearn import KernelError, NoEstimateError, explain
from cudalearn.sim import cuda
from cudalearn.sim.timing import surveying
from tests.sim import kernel_of, seeded
from tests.sim.timing import estimated, zeros

LOOPS = {
    "for": "for k in range(first + t, last, step):\n    x += a[k & 63]",
    "down": "for k in range(last, first, -step):\n    x += a[k & 63]",
    "while": "k = first\nwhile k + 3 < last:\n    x += a[k & 63] / (last - 3 - k)\n    k += step",
    "nested": "for j in range(300):\n    for k in range(last // 64):\n        x += a[(j + k) & 63]",
}
KERNELS = {
    name: kernel_of(f"x = np.float32(0)\n{loop}\nout[i] = x", "a, out, first, last, step")
    for name, loop in LOOPS.items()
}


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(surveying, "_WORK", 2**13)


@pytest.mark.parametrize("name", LOOPS)
@seeded(5)
@given(st.integers(0, 50), st.integers(8000, 30000), st.integers(1, 3))
def test_weighted_iterations_add_up_to_the_loop(little_work, name, first, last, step):
    arguments = zeros(64), zeros(64), first, last, step
    launch = estimated(KERNELS[name], 2, 32, *arguments)
    iterations = {"nested": 300 * (last // 64)}.get(name, (last - first) / step)
    assert launch.skips_iterations
    assert launch.counters["global_load_requests"] == pytest.approx(2 * iterations, rel=0.03)


def test_skipping_never_passes_the_end_of_a_loop(little_work):
    body = "k = t\nwhile k + 3 * 32 < a.size:\n    out[k] = a[k + 3 * 32]\n    k += 32"
    kernel = kernel_of(body)
    for size in range(200_000, 200_400, 57):
        assert estimated(kernel, 2, 32, zeros(size), zeros(size)).skips_iterations


def test_a_small_launch_has_its_exact_counters():
    kernel = kernel_of("if i % 3 and i < out.size:\n    out[i] = a[2 * i] * 2")
    arguments = zeros(2000), zeros(1000)
    exact = explain(kernel)[8, 128](*arguments).counters
    assert estimated(kernel, 8, 128, *arguments).counters.items() >= exact.items()


@pytest.mark.parametrize("make", [np.array, cuda.to_device], ids=["NumPy", "device"])
def test_blocks_see_their_own_writes_and_the_arrays_do_not(make):
    body = """
        a[i] = i
        cuda.syncthreads()
        cuda.atomic.add(out, a[i ^ 1], 1)
    """
    a, out = make(np.full(4096, 10**6, np.int32)), make(zeros(4096))
    assert estimated(kernel_of(body), 64, 64, a, out).counters["atomic_collisions"] == 0
    assert (np.array(a) == 10**6).all() and not np.array(out).any()


def test_the_first_and_last_blocks_are_always_run():
    body = """
        x = a[i]
        for _ in range(3000 * (cuda.blockIdx.x == busy)):
            x = math.sin(x)
        out[i] = x
    """
    kernel, arrays = kernel_of(body, "a, out, busy"), (zeros(2**20), zeros(2**20))
    none, first, last = (
        estimated(kernel, 2**14, 64, *arrays, b).seconds for b in (-1, 0, 2**14 - 1)
    )
    assert 5 * none < first < last


def test_more_blocks_are_run_where_the_data_decides_the_work():
    body = "x = np.float32(1)\nfor _ in range(a[i]):\n    x = x * x\nout[i] = x"
    lengths = np.ones(2**20, np.int32)
    even = estimated(kernel_of(body), 2**14, 64, lengths, zeros(2**20))
    lengths[777_777] = 100_000
    uneven = estimated(kernel_of(body), 2**14, 64, lengths, zeros(2**20))
    assert uneven.seconds > 10 * even.seconds and uneven.limit == "too few blocks"


def test_a_fault_in_the_last_block_is_reported_with_its_number():
    with pytest.raises(KernelError, match="block 99999"):
        estimated(kernel_of("out[i] = a[i]"), 100_000, 32, zeros(3_199_999), zeros(3_200_000))


def test_blocks_that_wait_for_each_other_get_a_wide_range():
    body = """
        if t == 0:
            while cuda.atomic.add(a, 0, 0) != cuda.blockIdx.x:
                pass
            cuda.atomic.add(a, 0, 1)
    """
    launch = estimated(kernel_of(body), 200, 32, zeros(1, dtype=np.int32), zeros(1))
    assert launch.high > 4 * launch.low and "wait for each other" in launch.doubts[0]


def test_a_loop_that_cannot_be_thinned_has_no_estimate(monkeypatch, little_work):
    monkeypatch.setattr(surveying, "_MOST_WORK", 2**16)
    body = "x = a[i]\nfor _ in range(10**9):\n    x += 1\n    if x < 0:\n        break\nout[i] = x"
    with pytest.raises(NoEstimateError, match="no other way out"):
        estimated(kernel_of(body), 2, 32, zeros(64), zeros(64))


def test_indices_that_were_never_written_are_a_doubt():
    places = cuda.device_array(64, np.int32)
    (doubt,) = estimated(kernel_of("out[i] = out[a[i]]"), 1, 64, places, zeros(64)).doubts
    assert "`a`" in doubt and "written" in doubt


@pytest.mark.parametrize("grid", [(1000, 1, 1), (37, 900, 1), (5, 6, 700), (1, 1, 3000)])
def test_a_box_of_blocks_stands_for_its_grid(grid):
    blocks, weights = surveying._box(grid, 128)
    assert len(set(blocks)) == len(blocks) <= 128 and 0 <= blocks.min() <= blocks.max() < np.prod(
        grid
    )
    assert weights.sum() == pytest.approx(np.prod(grid))


def test_a_loop_that_sets_another_loops_length_runs_whole(little_work):
    body = """
        n, x = 0, np.float32(0)
        for j in range(a.size):
            n += a[j] == 0
        for j in range(n):
            x += a[j]
        out[i] = x
    """
    launch = estimated(kernel_of(body), 2, 32, zeros(20000), zeros(64))
    assert launch.counters["global_load_requests"] == pytest.approx(4 * 20000, rel=0.03)


@pytest.mark.parametrize("phase", [0, 1])
def test_an_inner_loop_that_few_iterations_run_is_a_doubt(little_work, phase):
    body = f"""
        for j in range(100_000):
            out[i] += 1
            if (j + {phase}) % 1024 == 0:
                for k in range(a.size):
                    out[i] += a[k]
    """
    launch = estimated(kernel_of(body), 2, 32, zeros(8), zeros(64))
    assert any("only a few of them" in doubt for doubt in launch.doubts)


def test_a_loop_that_only_the_last_block_runs_is_a_doubt():
    body = """
        if t == 0 and cuda.atomic.add(a, 0, 1) == cuda.gridDim.x - 1:
            for j in range(out.size):
                out[j] = 0
    """
    (doubt,) = estimated(kernel_of(body), 10**5, 32, zeros(1, dtype=np.int32), zeros(99)).doubts
    assert "the last to finish" in doubt


def test_sleeps_add_up():
    kernel = kernel_of("for _ in range(1000):\n    cuda.nanosleep(1000)")
    assert estimated(kernel, 1, 32, zeros(1), zeros(1)).seconds == pytest.approx(1e-3, rel=0.02)
