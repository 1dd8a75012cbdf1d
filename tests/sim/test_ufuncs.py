"""`@vectorize` and `@guvectorize` give what NumPy gives, on either back end."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cudalearn import cuda, explain
from cudalearn.sim import cuda as simulated

cuda.is_available()  # chooses the back end, which Numba's decorators then follow


@numba.vectorize(["int32(int32, int32)", "float64(float64, float64)"], target="cuda")
def gap(i, out):
    return abs(i - out)


@numba.guvectorize(["void(f4[:], f4, f4[:], f4[:])"], "(n),()->(n),()", target="cuda")
def scaled_and_summed(row, scale, scaled, total):
    total[0] = 0
    for k in range(row.size):
        scaled[k] = row[k] * scale
        total[0] += row[k]


A = np.arange(24, dtype=np.int32).reshape(2, 3, 4)


@pytest.mark.parametrize(
    ("x", "y", "dtype"),
    [
        (A, A[::-1].copy(), "i4"),
        (A, A[:1, :, :1].copy(), "i4"),
        (A.T, A.T * 2, "i4"),
        (A, np.int32(5), "i4"),
        (A / 3, A / 2, "f8"),
        (A / 3, 1.5, "f8"),
        (A[:0], A[:0], "i4"),
    ],
)
def test_broadcasts_and_chooses_a_signature(x, y, dtype):
    assert_array_equal(found := gap(x, y), abs(x - y))
    assert found.dtype == dtype


def test_results_stay_on_the_device_if_an_argument_is_there():
    out = cuda.device_array_like(A)
    assert_array_equal(gap(cuda.to_device(A), 2 * A).copy_to_host(), A)
    gap(A, 3 * A, out=out)
    assert_array_equal(out.copy_to_host(), 2 * A)


def test_a_gufunc_has_a_thread_for_each_row():
    a, scales = A.astype("f4"), np.float32([[1, 2, 3], [4, 5, 6]])
    report = explain(scaled_and_summed)(a, scales)
    for scaled, totals in (scaled_and_summed(a, scales), report.result):
        assert_array_equal(scaled, a * scales[..., None])
        assert_array_equal(totals, a.sum(axis=2))
    assert report.counters["global_store_requests"] == 1 + 2 * 4


def test_a_call_is_counted():
    a = cuda.to_device(np.ones(1000, np.int32))
    counters = explain(gap)(a, a).counters
    assert (counters["global_load_requests"], counters["global_store_sectors"]) == (64, 125)


def test_a_call_is_checked():
    @simulated.guvectorize(["void(f8[:], f8[:])"], "(n)->(n)")
    def rises(row, out):
        for k in range(row.size):
            out[k] = row[k + 1] - row[k]

    (finding,) = explain(rises)(np.ones((2, 3))).findings
    assert (finding.kind, finding.site.text) == ("out-of-bounds", "out[k] = row[k + 1] - row[k]")


def test_arrays_need_the_exact_types_of_a_signature():
    with pytest.raises(TypeError):
        gap(A, A / 2)


def test_a_broadcast_that_a_gpu_gets_wrong_has_a_warning():
    report = explain(gap)(A, A[0])
    assert_array_equal(report.result, abs(A - A[0]))
    assert [finding.kind for finding in report.findings] == ["broadcast"]


def test_reduce():
    add = simulated.vectorize(["int64(int64, int64)"])(lambda x, y: x + y)
    assert [add.reduce(np.arange(n)) for n in (1, 7, 100)] == [0, 21, 4950]


def test_what_does_not_fit_is_refused_by_name():
    halve = simulated.vectorize(["float32(float32)"])(lambda x: x / 2)
    with pytest.raises(TypeError, match=r"No signature .* takes \(float64\)"):
        halve(np.ones(3))
    with pytest.raises(ValueError, match=r"shape \(3,\), but its output has \(4,\)"):
        halve(np.ones(3, "f4"), out=np.ones(4, "f4"))
    with pytest.raises(TypeError, match="needs signatures"):
        simulated.vectorize()(lambda x: x)
