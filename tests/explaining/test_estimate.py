from contextlib import nullcontext

import numpy as np
import pytest

from cudalearn import (
    KernelError,
    NoEstimateError,
    backend,
    compare,
    cuda,
    estimate,
    explain,
    pictures,
)
from cudalearn.pictures import advice
from cudalearn.pictures.comparisons import Comparison, Timed
from cudalearn.sim import cuda as simulated
from cudalearn.sim.estimates import LIMITS
from cudalearn.sim.runtime import backlog
from cudalearn.sim.runtime.session import Session, using
from tests.sim import kernel_of

SIZE = 2**19
FULL = SIZE // 256, 256


@cuda.jit
def double(a, out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = a[i] + a[i] if a[i] < 9 else 0


@cuda.jit
def number(places):
    places[cuda.grid(1)] = 32 * cuda.grid(1) % places.size


@cuda.jit
def gather(a, places, out):
    out[cuda.grid(1)] = a[places[cuda.grid(1)]]


def vectors(size=SIZE):
    return np.zeros(size, np.float32), np.zeros(size, np.float32)


@pytest.fixture(scope="module")
def wide():
    return estimate(double)[FULL](*vectors())


@pytest.fixture(scope="module")
def narrow():
    return estimate(double)[2, 256](*vectors())


def test_it_says_what_it_is_and_what_to_try(narrow):
    assert narrow.low < narrow.seconds < narrow.high and set(narrow.limits) == set(LIMITS)
    for shown in (repr(narrow), narrow._repr_html_()):
        assert (
            "not a measurement" in shown
            and "too few blocks" in shown
            and "It has 2 blocks" in shown
        )
    assert next(iter(narrow.lines)).text.startswith("out[i] =")
    assert "&lt; " in narrow._repr_html_() and repr(narrow).isascii()


def test_a_launch_too_large_to_simulate_is_estimated():
    a = np.broadcast_to(np.float32(1), 2**32)
    kernel = kernel_of("if a[i] < 0:\n    out[0] = 1")
    assert estimate(kernel)[2**24, 256](a, np.zeros(1)).counters["global_load_requests"] == 2**27


@pytest.mark.parametrize(
    ("body", "limit", "words"),
    [
        ("out[i * 32 % out.size] = a[i]", "L2", "store touches 32 sectors"),
        ("cuda.atomic.add(out, 0, a[i])", "atomics", "Combine"),
        ("x = a[i]\nfor _ in range(99):\n    x = x * 0.3 + 0.1\nout[i] = x", "float64", "float32"),
        ("x = a[i]\nfor _ in range(20):\n    x = math.sin(x)\nout[i] = x", "issue", "fastmath"),
        ("x = i\nfor _ in range(9):\n    x = (7 * x + 1) % a.size\nout[i] = x", "issue", "masks"),
        (
            "s = cuda.shared.array(8192, np.float32)\nfor k in range(20):\n    s[32 * t + k] = k",
            "shared memory",
            "Pad",
        ),
    ],
)
def test_each_mistake_gets_its_limit_and_its_advice(body, limit, words):
    found = estimate(kernel_of(body))[FULL](*vectors())
    assert found.limit == limit and words in found.advice


def test_every_limit_has_advice():
    assert set(advice._BY_LIMIT) == set(LIMITS)


def test_a_host_function_counts_its_copies_and_leaves_its_arguments_alone():
    def twice(a, out):
        on_device = cuda.to_device(a)
        double[FULL](on_device, on_device)
        double[FULL](on_device, on_device)
        on_device.copy_to_host(out)

    a, out = np.ones(SIZE, np.float32), np.zeros(SIZE, np.float32)
    found = estimate(twice)(a, out=out)
    assert found.limit == "copies" and len(found.launches) == 2 and not out.any()
    assert found.seconds == pytest.approx(explain(twice)(a, out).timeline[-1].end, rel=1e-3)
    assert "double, 2 launches" in repr(found)


def spread_out(a, out):
    places = cuda.device_array(a.size, np.int32)
    number[a.size // 256, 256](places)
    gather[a.size // 256, 256](a, places, out)


def test_a_kernel_runs_in_full_if_the_next_one_steers_by_its_results():
    launch = estimate(spread_out)(*map(cuda.to_device, vectors(2**16))).launches[1]
    assert launch.counters["global_load_sectors"] == 2**11 * (4 + 32) and not launch.doubts


def test_there_is_no_estimate_if_that_kernel_is_too_large(monkeypatch):
    def counting(a):
        number[2**8, 256](places := cuda.device_array(2**16, np.int32))
        for _ in range(places[1]):
            double[1, 32](a, a)
        double[1, 32](a, a)

    a, out = map(cuda.to_device, vectors(2**16))
    assert len(estimate(counting)(a).launches) == 1 + 32 + 1
    monkeypatch.setattr(backlog.Backlog.__init__, "__defaults__", (10,))
    with pytest.raises(NoEstimateError, match=r"kernel `gather` does depends on .* `number`"):
        estimate(spread_out)(a, out)
    with pytest.raises(NoEstimateError, match="what the host does next"):
        estimate(counting)(a)


def test_a_function_that_trips_over_results_that_were_not_computed_is_told_so(monkeypatch):
    def inverse():
        number[2**4, 256](places := cuda.to_device(np.zeros(2**12, np.int32)))
        return 1 / int(places.copy_to_host().sum())

    monkeypatch.setattr(backlog.Backlog.__init__, "__defaults__", (10,))
    with pytest.raises(NoEstimateError, match="`inverse` depends on the results of kernel"):
        estimate(inverse)()


def test_many_launches_share_their_samples(monkeypatch):
    shift = kernel_of("if a[i] < 99:\n    out[i] = a[i] + by", "a, out, by")

    def steps(a, out):
        for k in range(40):
            shift[16, 256](a, out, k)

    monkeypatch.setattr(backlog, "_ALL_SAMPLES", 0)
    found = estimate(steps)(*map(cuda.to_device, vectors(2**12)))
    assert len(found.launches) == 40 and len(set(found.launches)) == 1
    assert "like the last one" in found.doubts[0]


@pytest.mark.parametrize("shares_a_buffer", [False, True])
def test_streams_that_share_a_buffer_race(shares_a_buffer):
    def chunks(host):
        device = cuda.device_array(512, np.float32)
        for start in (0, 256):
            chunk, stream = device[start * (not shares_a_buffer) :][:256], cuda.stream()
            chunk.copy_to_device(host[start : start + 256], stream=stream)
            double[1, 256, stream](chunk, chunk)
        cuda.synchronize()

    with pytest.raises(KernelError, match="Race") if shares_a_buffer else nullcontext():
        assert estimate(chunks)(cuda.pinned_array(512, np.float32)).seconds > 0


def test_events_give_the_estimate_and_say_so_once(capsys):
    kernel = kernel_of("cuda.atomic.add(out, 0, a[i])")
    with using(Session()):
        a, out = map(simulated.to_device, vectors(2**16))
        start, stop = simulated.event(), simulated.event()
        start.record()
        kernel[256, 256](a, out)
        stop.record()
        stop.synchronize()
        seconds, _ = start.elapsed_time(stop) / 1e3, start.elapsed_time(stop)
    assert seconds == pytest.approx(estimate(kernel)[256, 256](a, out).seconds + 25e-6)
    assert capsys.readouterr().err.count("a model's estimates") == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: estimate(3), "kernel or a function"),
        (lambda: estimate(double)(*vectors()), r"estimate\(double\)\[blocks"),
        (lambda: estimate(spread_out)[1, 1], "no square brackets"),
        (lambda: estimate(double[1, 1]), r"Write estimate\(kernel\)"),
        (lambda: compare(double), "at least two"),
        (lambda: compare(double, 3), "cannot take"),
    ],
)
def test_a_wrong_call_says_what_to_write(call, words):
    with pytest.raises(TypeError, match=words):
        call()


def test_a_comparison_names_the_fastest_and_the_counters_that_differ(wide, narrow):
    both = compare(narrow, wide)
    assert both.fastest == "double[2048, 256]: 524,288 threads"
    assert "machine instructions" in repr(both) and "global store sectors" not in repr(both)
    assert "&lt;b&gt;" in compare({"<b>": wide, "other": narrow})._repr_html_()


def test_close_times_are_too_close_to_call(wide, narrow):
    close = Comparison({"a": wide, "b": wide, "c": narrow})
    assert close.fastest is None and close.verdict == "It is too close to call between `a` and `b`."
    times = {"a": Timed(1.1, 1.09, 1.11), "b": Timed(1, 0.99, 1.01), "c": Timed(9, 9, 9)}
    measured = Comparison(close.estimates, times, "T4")
    assert measured.fastest == "b" and "Measured just now on your T4" in repr(measured)


def test_kernels_and_functions_can_share_their_arguments():
    a, out = map(cuda.to_device, vectors(256))
    assert list(compare(double, again=double)[1, 256](a, out).estimates) == ["double", "again"]
    assert len(compare(lambda: double[1, 32](a, out), lambda: double[1, 64](a, out)).seconds) == 2
    assert len(compare(spread_out, spread_out)(a, out).seconds) == 2


@pytest.mark.gpu
def test_a_gpu_measures_a_comparison_and_restores_the_arrays():
    a = cuda.to_device(np.ones(SIZE, np.float32))
    both = compare(few=estimate(double)[2, 256](a, a), many=estimate(double)[FULL](a, a))
    assert (
        backend.name() == "gpu" and both.fastest == "many" and set(both.measured) == {"few", "many"}
    )
    assert (a.copy_to_host() == 1).all()


def test_estimates_go_under_an_h100s_roof(wide, narrow):
    assert "2 kernels" in repr(pictures.roofline([wide, narrow]))
    with pytest.raises(ValueError, match="H100"):
        pictures.roofline(wide, gpu="T4")
    with pytest.raises(TypeError, match="an estimate"):
        pictures.timeline(wide)
