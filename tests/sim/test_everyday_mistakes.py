"""Mistakes about which a GPU says nothing, each beside the right code that is nearest to it."""

import numpy as np
import pytest

from cudalearn import KernelError
from cudalearn.backend import register_counting
from cudalearn.sim import cuda
from cudalearn.sim.host import registers
from cudalearn.sim.host.streams import Stream
from tests.cli.test_cli import cudalearn
from tests.sim import kernel_of, kinds, recorded

HAND_OVER = """
if i == 0:
    out[1] = 9
    cuda.threadfence()
    cuda.atomic.exch(a, 0, 1)
if cuda.blockIdx.x == 1:
    if t == 0:
        while cuda.atomic.add(a, 0, 0) == 0: pass
        {}
    cuda.syncthreads()
    {}
    if t == 5: out[0] = {}
"""
# name: (body, the kinds of finding)
BODIES = {
    "set on one path": ("if t: x = 1\nout[i] = x", ["uninitialized-read"]),
    "set on the path that is taken": ("if t < 99: x = 1\nout[i] = x", []),
    "read only where it is set": ("if t: x = 1\nif t > 3: out[i] = x", []),
    "set in a loop that never runs": (
        "for k in range(t): x = k\nout[i] = x",
        ["uninitialized-read"],
    ),
    "a loop's own variable": ("for k in range(t): pass\nout[i] = k", ["uninitialized-read"]),
    "set in the iteration before": ("for k in range(3):\n if k == 0: x = 1\n out[i] = x", []),
    "added to before it is set": (
        "for k in range(3):\n if k: x = 0\n x += 1\nout[i] = x",
        ["uninitialized-read"],
    ),
    "an array chosen on one path": ("if t < 99: row = out[1:]\nrow[i] = 1", []),
    "a failed assert": ("assert t != 3\nout[i] = 1", ["exception"]),
    "an assert that holds": ("assert t < 99\nout[i] = 1", []),
    "a raise": ("if t == 3: raise ValueError('no')\nout[i] = 1", ["exception"]),
    "no reader's fence": (HAND_OVER.format("", "", "out[1]"), ["race"]),
    "a reader's fence for its block": (
        HAND_OVER.format("cuda.threadfence_block()", "", "out[1]"),
        ["race"],
    ),
    "a reader's fence before the barrier": (
        HAND_OVER.format("cuda.threadfence()", "", "out[1]"),
        [],
    ),
    "a reader's fence after the barrier": (
        HAND_OVER.format("", "cuda.threadfence()", "out[1]"),
        [],
    ),
    "a volatile read": (HAND_OVER.format("", "", "cuda.ldcv(out, 1)"), []),
    "spare threads before a grid barrier": ("if i > 40: return\ncuda.cg.this_grid().sync()", []),
    "a spare block before a grid barrier": (
        "if i > 20: return\ncuda.cg.this_grid().sync()",
        ["divergent-barrier"],
    ),
}


@pytest.mark.parametrize("name", BODIES)
def test_in_a_kernel(name):
    body, expected = BODIES[name]
    session = recorded(lambda: kernel_of(body)[2, 32](np.zeros(1, np.int32), np.zeros(65)))
    assert kinds(session) == expected


def test_each_call_of_a_device_function_starts_with_nothing_set():
    helper = "@cuda.jit(device=True)\ndef f(k):\n    if k == 0: x = 1\n    return x"
    kernel = kernel_of("for k in range(2): out[k] = f(k)", "out", helper)
    (finding,) = (f for f in recorded(lambda: kernel[1, 1](np.zeros(2))).findings if f.is_fault)
    assert "`x` is read before it has a value" in finding.message
    assert finding.site.text == "return x"


@pytest.mark.parametrize("allocate", [cuda.managed_array, cuda.mapped_array])
@pytest.mark.parametrize(
    ("dtype", "write", "expected"),
    [
        ("f4", lambda a: None, ["uninitialized-read"]),
        ("f4", lambda a: a[:6].fill(1), ["uninitialized-read"]),
        ("f4", lambda a: a.fill(np.nan), []),
        ("i4", lambda a: np.copyto(a.view(np.ndarray), -1), []),
        ("u1", lambda a: a.__setitem__(slice(None), np.array(a)), []),
        ("f8", lambda a: cuda.to_device(np.ones(8)).copy_to_host(a), []),
    ],
)
def test_memory_that_the_host_shares(allocate, dtype, write, expected):
    def work():
        write(a := allocate(8, dtype))
        kernel_of("out[i] = a[i]")[1, 8](a, cuda.device_array(8))

    assert kinds(recorded(work)) == expected


def test_numpy_is_as_it_was_once_that_memory_has_gone(tmp_path):
    (tmp_path / "s.py").write_text(
        "import gc, numba, numpy as np\nfrom numba import cuda\noriginal = np.array\n"
        "managed = cuda.managed_array(4)\nassert np.array is not original\n"
        "assert numba.njit(lambda: np.asarray(np.array((1, 2))).sum())() == 3\n"
        "del managed\ngc.collect()\nassert np.array is original"
    )
    done = cudalearn(tmp_path, "run", "s.py")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("flag", "expected"), [(0, []), (1, ["race"])])
def test_kernels_in_two_streams_are_ordered_only_by_an_atomic_that_both_use(flag, expected):
    first = kernel_of("out[0] = 1\ncuda.threadfence()\ncuda.atomic.exch(a, 0, 1)")
    second = kernel_of(
        f"if cuda.atomic.add(a, {flag}, 0) >= 0:\n cuda.threadfence()\n out[1] = out[0]"
    )

    def work():
        a, out = cuda.to_device(np.zeros(2, np.int32)), cuda.to_device(np.zeros(2))
        first[1, 1, Stream()](a, out)
        second[1, 1, Stream()](a, out)

    assert kinds(recorded(work)) == expected


def hungry(options=""):
    names = [f"x{k}" for k in range(48)]
    lines = [f"{name} = a[{k}]" for k, name in enumerate(names)]
    lines += [
        "for k in range(a.size):",
        *(f" {n} = {n} * a[k] + {m}" for n, m in zip(names, names[1:] + names[:1], strict=True)),
    ]
    kernel = kernel_of("\n".join([*lines, f"out[i] = {' + '.join(names)}"]))
    return cuda.jit(**options or {})(kernel)


@pytest.mark.compiler
def test_too_many_registers_for_the_block():
    register_counting.offer()
    kernel, arrays = hungry(), (np.zeros(48), np.zeros(1024))
    with pytest.raises(KernelError, match=r"each of 1,024 threads needs \d+ registers"):
        kernel[1, 1024](*arrays)
    (overload,) = kernel.overloads.values()
    kernel[1, overload.max_threads_per_block](*arrays)
    hungry({"launch_bounds": 1024})[1, 1024](*arrays)


def test_a_small_kernel_does_not_wait_for_the_real_compiler(monkeypatch):
    monkeypatch.setattr(registers, "_counters", [lambda *_: 255])
    assert (
        kinds(recorded(lambda: kernel_of("out[i] = a[0]")[1, 1024](np.zeros(1), np.zeros(1024))))
        == []
    )
    assert kinds(recorded(lambda: hungry()[1, 1024](np.zeros(48), np.zeros(1024)))) == [
        "launch-config"
    ]


@pytest.mark.compiler
def test_registers_are_counted_under_run_too(tmp_path):
    (tmp_path / "s.py").write_text(
        "import numpy as np\nfrom numba import cuda\n@cuda.jit\ndef k(a): a[0] += 1\n"
        "print(k.specialize(np.zeros(1)).get_regs_per_thread())"
    )
    assert 4 <= int(cudalearn(tmp_path, "run", "s.py").stdout) <= 32
