"""The less usual parts of `numba.cuda`, and what a program can catch."""

import json
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from numba.extending import overload
from numpy.testing import assert_array_equal

from cudalearn import KernelError, explain
from cudalearn.sim import cuda
from tests.sim import define, kernel_of, kinds, recorded

PUBLIC_NAMES = """
import importlib, inspect, json, sys
from numba import cuda
def public(owner, home=""):
    members = {name: inspect.getattr_static(owner, name) for name in dir(owner) if name[0] != "_"}
    own = lambda v: str(getattr(v, "__module__", "")).startswith(home) and callable(v)
    return [n for n, v in members.items() if not inspect.ismodule(v) and (not home or own(v))]
found = {name: public(importlib.import_module(f"numba.cuda.{name}"), "numba.cuda")
         for name in ("libdevice", "random", "fp16", "bf16")}
driver, arrays = cuda.cudadrv.driver, cuda.cudadrv.devicearray
found |= {"": public(cuda), "atomic": public(cuda.atomic),
          "kernel": public(cuda.dispatcher.CUDADispatcher),
          "array": public(arrays.DeviceNDArray), "context": public(driver.Context),
          "stream": public(driver.Stream), "event": public(driver.Event)}
print(json.dumps(found))
"""
# What numba-cuda's modules have only because they use it themselves.
LEFT_BEHIND = {
    "alias",
    "config_default_cc",
    "numba_cuda_default_ptx_cc",
    "overload",
    "mro",
    "jit",
    "from_dtype",
}


def is_accounted_for(owner, name):
    try:
        getattr(owner, name)
    except AttributeError as error:
        return "is not simulated" in str(error)
    return True


@pytest.mark.compiler
def test_every_public_name_of_numba_cuda_works_or_says_that_it_does_not():
    real = json.loads(subprocess.check_output([sys.executable, "-c", PUBLIC_NAMES]))
    ours = {name: getattr(cuda, name) for name in ("libdevice", "random", "fp16", "bf16", "atomic")}
    ours |= {"": cuda, "kernel": kernel_of("pass"), "array": cuda.device_array((1, 1))}
    ours |= {"context": cuda.current_context(), "stream": cuda.stream(), "event": cuda.event()}
    missing = [
        f"{owner}.{name}"
        for owner, names in real.items()
        for name in names
        if not is_accounted_for(ours[owner], name)
        and name not in LEFT_BEHIND
        and not name.endswith("_ol")
    ]
    assert missing == []
    assert sum(map(len, real.values())) > 800


@pytest.mark.parametrize(
    "use",
    [
        lambda: define("from cudalearn.sim.cuda import compile_ptx")["compile_ptx"](len, ()),
        lambda: cuda.cudadrv.runtime.get_version(),
        lambda: kernel_of("out[0] = cuda.libdevice.j0(1.0)", "out")[1, 1](np.zeros(1)),
        lambda: kernel_of("cuda.fp8.fp8_e4m3(1.0)", "")[1, 1](),
    ],
)
def test_what_is_missing_says_so(use):
    assert kinds(recorded(use)) == ["not-simulated"]


def test_a_program_can_ask_what_is_missing():
    assert not hasattr(cuda, "runtime") and not hasattr(kernel_of("pass"), "inspect_asm")


def typed(*signatures):
    return cuda.jit(list(signatures))(define("def store(out, n): out[0] = n")["store"])


@pytest.mark.parametrize(
    ("launch", "real_class"),
    [
        (lambda: kernel_of("a[0] = a.sise", "a")[1, 1](np.zeros(1)), numba.TypingError),
        (lambda: typed("void(i8[::1], i8)")[1, 1](np.zeros(1, int), 7.5), TypeError),
        (lambda: typed("void(f8[::1], f8)")[1, 1](np.zeros(1), 1j), TypeError),
        (lambda: typed("(f8[::1], f4)", "(f8[::1], f8)")[1, 1](np.zeros(1), 1, 2), TypeError),
        (lambda: kernel_of("pass", "")(), ValueError),
        (lambda: kernel_of("pass", "")[1.0, 1](), TypeError),
        (lambda: kernel_of("pass", "")[1, 2048](), cuda.cudadrv.driver.CudaAPIError),
    ],
)
def test_an_error_also_has_the_class_that_numba_gives_it(launch, real_class):
    with pytest.raises(real_class) as caught:
        launch()
    assert isinstance(caught.value, KernelError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "number", [1 + 2j, np.complex64(3 - 1j), np.float16(1.5), True, np.uint64(2**63)]
)
def test_a_number_of_any_type_can_be_an_argument(number):
    kernel_of("out[0] = n", "out, n")[1, 1](out := np.zeros(1, type(number)), number)
    assert out[0] == number


def test_a_kernel_and_a_ufunc_can_be_pickled():
    helper = "@cuda.jit\ndef triangle(n): return n + triangle(n - 1) if n else 0"
    kernel = pickle.loads(pickle.dumps(kernel_of("out[0] = triangle(4)", "out", helper)))
    kernel[1, 1](out := np.zeros(1))
    halve = pickle.loads(pickle.dumps(cuda.vectorize(["f8(f8)"])(lambda x: x / 2)))
    assert halve(out) == 5


def test_specialize():
    kernel, out = kernel_of("out[0] = n", "out, n"), np.zeros(1)
    special = kernel.specialize(out, 2)
    assert special is kernel.specialize(out, 3) and special.specialized and not kernel.specialized
    special[1, 1](out, 4)
    assert out[0] == 4 and special.get_shared_mem_per_block() == 0
    with pytest.raises(TypeError):
        special[1, 1](out, 4.5)


def test_a_contexts_occupancy_calls():
    kernel = kernel_of("s = cuda.shared.array(10_000, np.int32)\ns[t] = 1", "").specialize()
    function = next(iter(kernel.overloads.values())).library.get_cufunc()
    context = cuda.current_context()
    # 40,000 bytes and 1,024 more for each block, of 233,472.
    assert context.get_active_blocks_per_multiprocessor(function, 128, 0) == 5
    assert context.get_max_potential_block_size(function, 0, 0, 1024) == (2 * 132, 1024)
    assert context.get_max_potential_block_size(function, 0, 0, 256) == (5 * 132, 256)


def test_an_extension_replaces_arguments_and_acts_afterwards():
    done, out = [], np.zeros(1)

    def prepare_args(ty, val, stream, retr):
        retr.append(lambda: done.append(out[0]))
        return ty, 2 * val if ty == numba.int64 else val

    kernel = kernel_of("out[0] = n", "out, n")
    kernel.extensions.append(SimpleNamespace(prepare_args=prepare_args))
    kernel[1, 1](out, 21)
    assert done == [42, 42]


def test_literal_unroll_over_arrays_of_several_types():
    helpers, out = "from cudalearn.sim.cuda import literal_unroll", np.zeros(1)
    kernel = kernel_of(
        "for one in literal_unroll(a): out[0] = 10 * out[0] + one[0]", helpers=helpers
    )
    kernel[1, 1]((np.int32([1]), np.float32([2]), np.int32([3])), out)
    assert out[0] == 123


def test_the_most_specific_overload_is_taken():
    def which(x): ...

    def returning(number):
        return lambda x: lambda x: number

    for target, number in (("generic", 1), ("cuda", 2), ("cpu", 3)):
        overload(which, target=target)(returning(number))
    define("@cuda.jit\ndef k(out): out[0] = which(0)", which=which)["k"][1, 1](out := np.zeros(1))
    assert out[0] == 2


def test_recursion_whose_type_grows_is_refused():
    helper = "@cuda.jit\ndef chain(n):\n    if n < 1: return None\n    return n, chain(n - 1)"
    assert kinds(recorded(lambda: kernel_of("chain(t)", "", helper)[1, 1]())) == ["compile-error"]


@pytest.mark.parametrize(("dtype", "text"), [("S4", b"gpu"), ("U2", "gpu"), ("U5", "块")])
def test_arrays_of_text(dtype, text):
    a = np.array(["abcde", "x"], dtype)
    kernel_of(f"a[1] = a[0]\na[0] = {text!r}", "a")[1, 1](a)
    assert_array_equal(a, np.array([text, "abcde"], dtype))


def test_an_array_described_by_its_interface_is_the_same_memory():
    a = cuda.to_device(np.zeros((2, 4)))
    wrapper = SimpleNamespace(__cuda_array_interface__=a[1, ::2].__cuda_array_interface__)
    kernel_of("a[i] = 7", "a")[1, 2](wrapper)
    assert a.copy_to_host().tolist() == [[0] * 4, [7, 0, 7, 0]]


def test_an_array_like_another_has_its_axes_in_the_same_order():
    view = np.zeros((10, 12), order="F")[::2, ::2]
    assert cuda.device_array_like(view).strides == np.zeros_like(view).strides


class Tensor:
    """Stands for any library's array that has DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.fixture(params=["dlpack", "torch"])
def tensor(request):
    return Tensor if request.param == "dlpack" else pytest.importorskip("torch").from_numpy


def test_a_tensor_is_used_in_place(tensor):
    a, out = np.arange(12.0).reshape(3, 4), np.zeros(8, np.float32)
    kernel = kernel_of("out[i] = a[i, 1]")
    assert explain(kernel)[1, 4](tensor(a.T), tensor(out[::2])).findings == []
    assert not out.any()
    assert kinds(recorded(lambda: kernel[1, 4](tensor(a.T), tensor(out[::2]))), advice=True) == []
    assert out.tolist() == [4, 0, 5, 0, 6, 0, 7, 0]


def test_tensors_that_overlap_can_race(tensor):
    a = np.arange(5.0)
    assert kinds(
        recorded(lambda: kernel_of("out[i] = a[i]")[1, 4](tensor(a[1:]), tensor(a[:4])))
    ) == ["race"]


def test_a_tensor_can_race_between_streams(tensor):
    a, fill = tensor(np.zeros(4)), kernel_of("a[i] = n", "a, n")
    assert kinds(recorded(lambda: [fill[1, 4, cuda.stream()](a, n) for n in (1, 2)])) == ["race"]


def test_a_tensor_of_bfloat16():
    torch = pytest.importorskip("torch")
    a = torch.linspace(-3, 3, 32).bfloat16()
    kernel_of("out[i] = a[i] * a[i]")[1, 32](a, out := torch.zeros_like(a))
    assert torch.equal(out, a * a)
