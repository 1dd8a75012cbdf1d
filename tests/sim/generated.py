"""Random kernels that branch, loop, meet and share memory, rightly or wrongly."""

import random
import textwrap
from contextlib import suppress

import numpy as np

from cudalearn import KernelError
from cudalearn.sim import cuda
from cudalearn.sim.runtime.session import Session, using
from tests.sim import kernel_of

SIZE = 512
_START = f"""
tile, own = cuda.shared.array({SIZE}, np.int32), cuda.local.array(4, np.int64)
for s in range(t, {SIZE}, cuda.blockDim.x):
    tile[s] = s
own[:] = 1
cuda.syncthreads()
u, v, k, m, x = n, 2, i + 0, np.int64(a[i]), f[i]
row = a
"""
_END = "out[i] = (u + 3 * v + 5 * k + 7 * m) % 1000 + x"


class _Writer:
    """`u` and `v` start the same in all threads, and stay so unless a branch parts them."""

    def __init__(self, seed):
        self.pick, self.chance = (source := random.Random(seed)).choice, source.random
        self.is_careless = self.chance() < 0.4

    def number(self, names="u v k m t n 1 3 5 cuda.blockIdx.x"):
        left, right = self.pick(names.split()), self.pick(names.split())
        return self.pick([left, f"({left} {self.pick('+ - * // % & ^'.split())} {right})"])

    def common(self):
        return self.number("u v n 1 2 3")

    def test(self):
        number = self.pick([self.common, self.number])()
        return f"{number} % {self.pick([2, 3, 5])} {self.pick(['==', '!=', '>'])} 0"

    def index(self):
        if self.is_careless and self.chance() < 0.1:
            return self.number()
        return f"{self.number()} % {SIZE}"

    def statement(self, depth, in_loop):
        careful = [
            f"u = {self.common()} % 97",
            f"v = {self.common()} + 1",
            f"k = {self.number()} % 1009",
            f"m += row[{self.index()}]",
            f"x = np.float32(x * f[{self.index()}] + math.sin(x))",
            f"row = a if {self.test()} else b",
            f"own[{self.number()} % 4] += k",
            f"m += own[{self.number()} % 4]",
            f"k = np.int64(cuda.atomic.add(counts, {self.number()} % 8, 1))",
            f"k += cuda.shfl_sync(cuda.activemask(), k, {self.number()})",
            "m += cuda.popc(cuda.ballot_sync(cuda.activemask(), k > m))",
            f"m += tile[{self.index()}]",
        ]
        meeting = [
            "cuda.syncthreads()\ntile[t] = k\ncuda.syncthreads()",
            "v += cuda.syncthreads_count(np.int32(k & 1))",
            f"m += cuda.shfl_xor_sync(0xFFFFFFFF, m, {self.common()})",
            "cuda.syncwarp()",
        ]
        careless = [f"tile[{self.index()}] = k", f"b[{self.index()}] = m", "m += unset[i]"]
        leaving = [f"if {self.test()}: {self.pick(['break', 'continue', 'return'])}"]
        choices = careful + meeting * (self.is_careless or not depth) + careless * self.is_careless
        if depth < 3 and self.chance() < 0.35:
            return self.compound(depth, in_loop)
        return self.pick(choices + leaving * 2 * in_loop)

    def compound(self, depth, in_loop):
        bound, counter = f"{self.pick([self.common, self.number])()} % 4", f"j{depth}"
        kind = self.pick(["if", "if", "for", "while"])
        body = self.block(depth + 1, in_loop or kind != "if")
        if kind == "if":
            return f"if {self.test()}:\n{body}\nelse:\n{self.block(depth + 1, in_loop)}"
        if kind == "for":
            return f"for {counter} in range({bound}):\n    v += {counter}\n{body}"
        return f"{counter} = {bound}\nwhile {counter} > 0:\n    {counter} -= 1\n{body}"

    def block(self, depth, in_loop):
        lines = (
            self.statement(depth, in_loop) for _ in range(self.pick([1, 2, 3] if depth else [6]))
        )
        return textwrap.indent("\n".join(lines), "    " * bool(depth))


def source(seed):
    return f"{_START}{_Writer(seed).block(0, False)}\n{_END}"


def kernel(seed):
    return kernel_of(source(seed), "a, b, f, counts, unset, out, n")


def outcome(seed, compiled=None):
    """All that a launch leaves behind."""
    rng = np.random.default_rng(seed)
    grid, block = [(3, 64), (2, 45), (1, 1), (5, 96)][seed % 4]
    arrays = [
        *(cuda.to_device(rng.integers(-9, 9, SIZE, np.int32)) for _ in range(2)),
        cuda.to_device(rng.uniform(-1, 1, SIZE).astype(np.float32)),
        cuda.to_device(np.zeros(8, np.int32)),
        cuda.device_array(SIZE, np.int32),
        cuda.to_device(np.zeros(SIZE)),
    ]
    with using(Session(recording=True)) as session, suppress(KernelError):
        (compiled or kernel(seed))[grid, block](*arrays, seed % 7)
    (launch,) = session.launches
    return {
        "findings": [finding.message for finding in session.findings],
        "arrays": [array.copy_to_host().tolist() for array in arrays],
        "counters": {site.line: +counters for site, counters in launch.lines.items() if +counters},
    }
