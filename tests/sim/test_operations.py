"""Programs built without Numba: each operation's machine code has the operation's meaning."""

import itertools
import math

import numpy as np
import pytest

from cudalearn.sim import cuda
from cudalearn.sim.findings import Site
from cudalearn.sim.ir import aliasing, flow, operations
from cudalearn.sim.ir.builder import Builder
from cudalearn.sim.ir.printing import listing
from cudalearn.sim.ir.program import I32, I64, U64, Access, Parameter, Program, Routine, Usage
from cudalearn.sim.python.wording import WORDING
from cudalearn.sim.runtime import launching
from cudalearn.sim.runtime.session import Session, using

TYPES = [np.dtype(code) for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()]
SITE = Site("", 7)


def edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True] * 8)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        special = [0, -0.0, np.nan, np.inf, -np.inf, info.max, info.smallest_subnormal, info.tiny]
        return np.array([*special, 1, -2.5, 0.5, 3.5, -0.3, 1000.7, 2049, -40000], dtype)
    info = np.iinfo(dtype)
    numbers = [0, 1, 2, 3, -1, -2, -7, 7, 100, info.bits - 1, info.bits, info.max, info.min]
    return np.array([operations.from_bits(n, dtype) for n in [*numbers, info.max - 1, -100, 77]])


def program_of(inputs, compute):
    """Thread t loads element t of each input, and stores each result in a row of 64-bit words."""
    b, program = Builder(SITE), Program("built", SITE, WORDING, routines=[Routine("built")])
    t = b.convert(b.position("thread_index", I32, 0), I64)

    def element(name, size):
        start = b.register(I64)
        program.parameters.append(
            Parameter(name, (start, b.register(I64), b.register(I64)), Usage())
        )
        return b("add", start, b("mul", t, size))

    loaded = [
        b.emit("load", [a.dtype], element("a", a.itemsize), detail=Access("load", a.dtype))[0]
        for a in inputs
    ]
    results, out = compute(b, *loaded), element("out", 8)
    for row, result in enumerate(results):
        place = b("add", out, 8 * row * len(inputs[0]))
        b.emit("store", [], place, result, detail=Access("store", result.dtype))
    b.exit()
    program.routines[0].parameters = [r for p in program.parameters for r in p.registers]
    flow.finish(b, program.routines[0], program)
    aliasing.analyse(program)
    return program, [result.dtype for result in results]


def computed(inputs, compute):
    (program, dtypes), count = program_of(inputs, compute), len(inputs[0])
    with using(Session()) as session:
        arrays = [*map(cuda.to_device, inputs), cuda.to_device(np.zeros(len(dtypes) * count, U64))]
        setup = launching.Configuration((1, 1, 1), (count, 1, 1), 0, 0)
        record = launching.launch(session, program, setup, tuple(a.window for a in arrays), {})
        assert record.findings == []
        rows = arrays[-1].copy_to_host().reshape(-1, count)
    return [r.astype(operations.bits_type(d)).view(d) for r, d in zip(rows, dtypes, strict=True)]


def assert_same(found, expected, name):
    expected = np.array(expected, found.dtype)
    np.testing.assert_array_equal(found, expected, name)
    if found.dtype.kind == "f":
        np.testing.assert_array_equal(
            np.signbit(found[found == 0]), np.signbit(expected[found == 0]), name
        )


@pytest.mark.usefixtures("both_tiers")
@pytest.mark.parametrize("dtype", TYPES, ids=str)
@np.errstate(all="ignore")
def test_arithmetic(dtype):
    x, y = map(np.array, zip(*itertools.product(edges(dtype), repeat=2), strict=True))
    inputs = [x, y, np.arange(x.size) % 3 == 0, np.arange(x.size, dtype=U64) % 11]
    places = {"select": (2, 0, 1), "power": (0, 3)}
    cases = [
        (name, places.get(name, range(op.operands)), ())
        for name, op in operations.ARITHMETIC.items()
        if dtype.kind in op.kinds and name not in operations.CONVERSIONS
    ]
    cases += [("convert", (0,), (target,)) for target in TYPES]
    alike = (t for t in TYPES[1:] if t.itemsize == dtype.itemsize and dtype.kind != "b")
    cases += [("reinterpret", (0,), (target,)) for target in alike]

    def compute(b, *loaded):
        return [
            getattr(b, name)(loaded[0], *target) if target else b(name, *(loaded[k] for k in used))
            for name, used, target in cases
        ]

    for (name, used, target), found in zip(cases, computed(inputs, compute), strict=True):
        meaning = operations.ARITHMETIC[name].meaning
        lanes = zip(*(inputs[k] for k in used), strict=True)
        assert_same(found, [meaning(*lane, *target) for lane in lanes], f"{name} {target}")


@pytest.mark.usefixtures("both_tiers")
@np.errstate(all="ignore")
def test_rounding_to_a_half_at_and_beside_a_tie():
    bits = np.random.default_rng(0).integers(0, 0x7C00, 340).astype(np.uint16)
    bits[:4] = 0, 0x3FF, 0x400, 0x7BFE
    ties = (bits.view("f2").astype("f8") + (bits + 1).view("f2")) / 2
    x = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), [65519.9, 65520]])
    (found,) = computed([x], lambda b, value: [b.convert(value, np.dtype("f2"))])
    assert_same(found, x.astype("f2"), "convert")


@pytest.mark.usefixtures("both_tiers")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_functions(dtype):
    x = np.linspace(0.05, 0.95, 19).astype(dtype)
    inputs, counts = [x, x[::-1] + 1, -x], operations.FUNCTIONS
    used = {name: [1] if name == "acosh" else range(count) for name, count in counts.items()}
    found = computed(inputs, lambda b, *v: [b(name, *(v[k] for k in used[name])) for name in used])
    special = {"tgamma": math.gamma, "fma": lambda a, b, c: a * b + c}
    for name, values in zip(used, found, strict=True):
        function = special.get(name) or getattr(math, name)
        expected = list(map(function, *(inputs[k].tolist() for k in used[name])))
        np.testing.assert_allclose(
            values, expected, rtol=max(np.finfo(dtype).eps, 1e-13), err_msg=name
        )


def test_the_builder_refuses_operands_of_two_types():
    b = Builder(SITE)
    with pytest.raises(TypeError, match="`add` cannot take int32, int64"):
        b("add", b.register(I32), b.register(I64))


def test_a_program_can_be_printed():
    program, _ = program_of([np.zeros(4, "f4")], lambda b, x: [b("sqrt", x)])
    lines = [line.partition("#")[0].strip() for line in listing(program).splitlines()]
    assert lines[0] == "parameter a = %2, %3, %4"
    start = lines.index("%7: f32 = load %6")
    assert lines[start + 1] == "%8: f32 = sqrt %7"
    assert lines[-2:] == ["store %13, %8", "exit"]
