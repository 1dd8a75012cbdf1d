import bdb
import io

import numpy as np
import pytest

from cudalearn import check, explain
from cudalearn.sim.engine import progress
from tests.sim import kernel_of, recorded

HELPER = "@cuda.jit(device=True)\ndef twice(x):\n    y = 2 * x\n    return y"
BODY = """
tile = cuda.shared.array(4, np.int64)
tile[t] = 10 * i
cuda.syncthreads()
if t == 1: spare = 5
if i >= 6:
    breakpoint()
total = twice(tile[t])
for k in range(2):
    total += k
out[i] = total
"""


@pytest.fixture
def typing(monkeypatch, capsys):
    def run(*commands, launch=lambda kernel, out: recorded(lambda: kernel[2, 4](out))):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(commands) + "\n"))
        launch(kernel_of(BODY, "out", HELPER), out := np.zeros(8, int))
        return capsys.readouterr().out.split("(Pdb) "), out

    return run


def test_pdb_has_the_first_threads_variables_and_the_launch_goes_on(typing):
    asked = "p int(i), tile.tolist(), cuda.blockIdx.x, 'spare' in locals()"
    (opening, answer, _), out = typing(asked, "c")
    assert "thread 2 of block 1, the first of 2" in opening
    assert "-> breakpoint()" in opening
    assert answer == "(6, [40, 50, 60, 70], 1, False)\n"
    assert out.tolist() == [20 * i + 1 for i in range(8)]


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("n", ["total = twice(tile[t])", "for k in range(2):", "total += k", "for k in range(2):"]),
        ("s", ["total = twice(tile[t])", "y = 2 * x", "return y", "total = twice(tile[t])"]),
    ],
)
def test_stepping_follows_the_thread(typing, command, lines):
    replies, _ = typing(*[command] * 4, "c")
    assert [reply.strip().rpartition("-> ")[2] for reply in replies[1:5]] == lines


def test_quitting_abandons_the_launch(typing):
    with pytest.raises(bdb.BdbQuit):
        typing("q")


def test_explain_stops_too_and_says_that_a_gpu_would_not_compile_it(typing):
    reports = []
    replies, _ = typing("c", launch=lambda kernel, out: reports.append(explain(kernel)[2, 4](out)))
    assert "-> breakpoint()" in replies[0]
    assert (reports[0].findings[0].kind, reports[0].findings[0].severity) == (
        "compile-error",
        "warning",
    )


def test_check_never_stops_and_never_passes_one(capsys):
    kernel = kernel_of("breakpoint()\nif i < y.size: y[i] += alpha * x[i]", "alpha, x, y")
    verdict = check("saxpy", kernel)
    assert not verdict.passed and "breakpoint" in verdict.message
    assert "(Pdb)" not in capsys.readouterr().out


def test_an_interrupt_is_three_lines(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(progress.Progress, "tick", interrupt)
    with pytest.raises(KeyboardInterrupt, match="may be partly written") as caught:
        kernel_of("for k in range(10**9): out[i] += 1", "out")[1, 4](np.zeros(4))
    assert len(caught.value._render_traceback_()) == 3
    assert len(caught.traceback) == 2
