"""Generated kernels of arithmetic, casts, branches and loops, against Numba's CPU compiler."""

import textwrap

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cudalearn.sim import cuda
from tests.sim import define, seeded


def formatted(template, *parts):
    return st.tuples(*parts).map(lambda values: template.format(*values))


def choice(words):
    return st.sampled_from(words.split())


# Signed overflow, long shifts and out-of-range float casts are undefined, so values are kept small.
INTEGERS = st.recursive(
    choice("i k m small[i] byte[i] 3 -7"),
    lambda inner: (
        formatted("({} {} {})", inner, choice("+ - // % & | ^"), inner)
        | formatted("(np.int16({}) * np.int8({}))", inner, inner)
        | formatted("(np.int64({}) {} ({} & 7))", inner, choice("<< >>"), inner)
        | formatted("np.int64({}({}))", choice("np.int8 np.uint8 np.uint16 np.int32 abs"), inner)
        | formatted("{}(np.int64({}), {})", choice("min max"), inner, inner)
    ),
    max_leaves=4,
)
FLOATS = st.recursive(
    choice("x y single[i] double[i] 0.1 np.float32(0.3)") | formatted("np.float32({})", INTEGERS),
    lambda inner: (
        formatted("({} {} {})", inner, choice("+ - * /"), inner | INTEGERS)
        | formatted("{}({})", choice("np.float32 np.float64 abs -"), inner)
        | formatted("math.sqrt(abs({}))", inner)
    ),
    max_leaves=4,
)
TESTS = st.recursive(
    formatted("{} {} {}", INTEGERS, choice("< == != >="), INTEGERS)
    | formatted("{} {} {}", FLOATS, choice("< >="), FLOATS),
    lambda inner: (
        formatted("({} {} {})", inner, choice("and or"), inner) | formatted("not {}", inner)
    ),
    max_leaves=2,
)


def indented(block):
    return textwrap.indent(block, "    ")


@st.composite
def blocks(draw, depth=0):
    lines = []
    for _ in range(draw(st.integers(1, 3))):
        sort = draw(
            choice("integer float choose" + " if for while" * (depth < 3) + " leave" * (depth > 0))
        )
        if sort == "integer":
            lines.append(f"{draw(choice('k m'))} = np.int64(np.int16({draw(INTEGERS)}))")
        elif sort == "float":
            lines.append(f"{draw(choice('x y'))} = {draw(FLOATS)}")
        elif sort == "choose":
            lines.append(f"x = {draw(FLOATS)} if {draw(TESTS)} else {draw(FLOATS)}")
        elif sort == "leave":
            lines.append(f"if {draw(TESTS)}: {draw(choice('break continue continue return'))}")
        elif sort == "if":
            yes, no = (indented(draw(blocks(depth + 1))) for _ in range(2))
            branch = f"if {draw(TESTS)}:\n{yes}\nelse:\n{no}"
            lines.append(branch if depth else f"for _ in range(1):\n{indented(branch)}")
        else:
            turn, bound = f"turn{depth}", f"({draw(INTEGERS)}) % 4"
            header = (
                f"for {turn} in range({bound}):"
                if sort == "for"
                else f"{turn} = {bound}\nwhile {turn} > 0:\n    {turn} -= 1"
            )
            lines.append(
                f"{header}\n    m += {turn}\n{indented(draw(blocks(depth + 1)))}\nelse:\n    k += 1"
            )
    return "\n".join(lines)


@seeded(12)
@given(blocks())
def test_computes_what_njit_computes(body):
    made = define(
        "def thread(i, small, byte, single, double, out):\n"
        f"    k, m, x, y = i + 1, 2 - i, single[i], double[i]\n{indented(body)}\n"
        "    out[i, 0], out[i, 1], out[i, 2], out[i, 3] = k, m, x, y\n"
        "on_device = cuda.jit(device=True)(thread)\n"
        "@cuda.jit\n"
        "def kernel(small, byte, single, double, out):\n"
        "    on_device(cuda.grid(1), small, byte, single, double, out)"
    )
    rng = np.random.default_rng(0)
    inputs = (
        rng.integers(-9, 9, 70, np.int32),
        rng.integers(0, 256, 70, np.uint8),
        rng.normal(size=70).astype(np.float32),
        rng.normal(size=70),
    )
    expected, got = np.zeros((70, 4)), cuda.to_device(np.zeros((70, 4)))
    on_cpu = numba.njit(error_model="numpy")(made["thread"])
    for i in range(70):
        on_cpu(i, *inputs, expected)
    made["kernel"][2, 35](*inputs, got)
    np.testing.assert_array_equal(got.copy_to_host(), expected)
