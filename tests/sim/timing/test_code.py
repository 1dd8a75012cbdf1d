"""What the model makes of a kernel. The real compiler's output shows each of these."""

from collections import Counter

import pytest

from cudalearn.intrinsics import unroll
from cudalearn.sim.host import launching
from cudalearn.sim.timing.analysis import analysis_of
from tests.sim import define, kernel_of
from tests.sim.timing import zeros


def code_of(body, kernel=None):
    kernel = kernel or kernel_of(body, "a, out, n")
    program = launching.compiled(kernel, launching.types_of(kernel, (zeros(8), zeros(8), 8)))
    analysis = analysis_of(program)
    return analysis.code(program, frozenset(nest.header.rank for nest in analysis.nests))


def names(body, in_loop=None):
    """Of the values that cost instructions."""
    code = code_of(body)
    return Counter(
        value.name
        for value, issue in zip(code.values, code.column("issue"), strict=True)
        if issue and in_loop in (None, bool((value.runs_with or value.place).door))
    )


@pytest.mark.parametrize(
    ("body", "loads", "stores"),
    [
        ("out[i] = a[i] * a[i]", 1, 1),
        ("out[i] = a[i]\nout[i + 1] = a[i]", 2, 2),  # the arrays may overlap
        ("out[i] = a[i]\nout[i] += 1", 1, 1),
        ("unused = a[i]", 0, 0),
        ("x = a[i]\ncuda.syncthreads()\nout[i] = x + a[i]", 2, 1),
    ],
)
def test_accesses_are_repeated_only_where_they_must_be(body, loads, stores):
    assert (names(body)["load"], names(body)["store"]) == (loads, stores)


def test_what_a_loop_does_not_change_is_computed_before_it():
    body = "x = np.float32(0)\nfor k in range(n):\n    x += math.sin(a[0]) * a[k]\nout[i] = x"
    assert names(body, in_loop=False)["sin"] == 1
    assert names(body, in_loop=True)["load"] == 4


def test_a_loop_that_leaves_no_result_is_dropped():
    body = "x = a[i]\nfor k in range(n):\n    x = x * x"
    assert not names(body, in_loop=True)
    assert names(f"{body}\nout[i] = x", in_loop=True)["mul"] == 4


def test_a_search_is_kept_for_the_way_that_it_leaves():
    search = "for k in range(n):\n    if a[k] > 1:\n        found = 1\n        break"
    body = f"found = 0\n{search}\nout[i] = found"
    assert names(body, in_loop=True)["load"] == 1


def test_guarded_loads_are_in_flight_together():
    code = code_of(
        "x = a[i] if i < n else 0\ny = a[i + 1] if 0 <= i < n - 1 else 0\nout[i] = x + y"
    )
    assert len({access.stretch for access in code.accesses}) == 1


def test_an_element_stays_in_a_register_only_if_the_loop_touches_no_other():
    assert not names("for k in range(n):\n    out[i] += 1", in_loop=True)["store"]
    assert names("for k in range(n):\n    out[i] += a[k]", in_loop=True)["store"] == 4


@pytest.mark.parametrize(("index", "local_bytes"), [("k", 0), ("(k + n) % 8", 32)])
def test_a_local_array_lives_in_registers_if_its_indices_are_constants(index, local_bytes):
    body = f"""
        ring = cuda.local.array(8, np.float32)
        for k in range(8):
            ring[k] = a[i + k]
        for k in range(8):
            out[i + k] = ring[{index}]
    """
    assert code_of(body).local_bytes == local_bytes


@pytest.mark.parametrize(
    ("loop", "is_rolled"), [("range(200)", True), ("unroll(range(200))", False)]
)
def test_a_long_loop_is_written_out_on_request(loop, is_rolled):
    source = f"""
        @cuda.jit
        def kernel(a, out, n):
            for k in {loop}:
                out[k] = a[k]
    """
    code = code_of("", define(source, unroll=unroll)["kernel"])
    assert any(stretch.door for stretch in code.stretches) == is_rolled


@pytest.mark.parametrize(("pitch", "widths"), [(4, [4]), (6, [2, 2]), (5, [1] * 4)])
def test_neighbours_in_shared_memory_come_in_one_load_if_they_are_aligned(pitch, widths):
    body = f"""
        tile = cuda.shared.array((32, {pitch}), np.float32)
        cuda.syncthreads()
        out[i] = tile[t, 0] + tile[t, 1] + tile[t, 2] + tile[t, 3]
    """
    assert [a.width for a in code_of(body).accesses if a.op.name == "load"] == widths


@pytest.mark.parametrize(
    ("body", "tests"),
    [
        ("out[i] = 1", 1),
        ("out[np.uint32(i)] = 1", 0),
        ("if i > 0:\n    out[i - 1] = 1", 0),
        ("if i >= 0:\n    out[i - 1] = 1", 1),
    ],
)
def test_an_index_pays_for_the_test_of_its_sign_unless_that_is_known(body, tests):
    assert names(body)["from_the_end"] == tests


def test_a_function_is_priced_as_the_gpu_computes_it():
    def cost(expression):
        code = code_of(f"out[i] = {expression}")
        return code.column("issue").sum(), code.column("float64").sum()

    fast, precise = cost("cuda.libdevice.fast_sinf(a[i])"), cost("math.sin(a[i])")
    assert fast[0] + 20 < precise[0]
    # The simulator computes this in float64, and a GPU does not.
    assert cost("math.pow(a[i], a[0])")[1] == 0 < cost("math.pow(a[i], np.float64(a[0]))")[1]


def test_registers_follow_the_values_that_are_alive():
    def registers(count):
        body = f"""
            held = cuda.local.array({count}, np.float32)
            for k in range({count}):
                held[k] = a[np.uint32(i + k)]
            cuda.syncthreads()
            for k in range({count}):
                out[np.uint32(i + k)] = held[k]
        """
        return code_of(body).registers.used

    assert registers(4) <= 32
    assert 64 < registers(64) < registers(300) == 255
