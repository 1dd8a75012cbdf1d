import sys

import nbformat
import pytest
from nbclient import NotebookClient

import cudalearn


@pytest.mark.gpu
def test_with_a_gpu_cuda_is_the_real_one():
    assert cudalearn.cuda.__name__ == "numba.cuda"


def printed_by(*sources):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook).execute()
    return ["".join(output.text for output in cell.outputs) for cell in notebook.cells]


@pytest.mark.skipif(sys.platform == "win32", reason="the process's stdout is not captured there")
@pytest.mark.parametrize("jupyter_captures_too", [False, True])
def test_what_c_code_prints_reaches_its_cell(monkeypatch, jupyter_captures_too):
    if jupyter_captures_too:
        monkeypatch.delenv("PYTEST_CURRENT_TEST")
    setup = "import ctypes; from cudalearn.backend import cell_output; cell_output.install()"
    say = '_ = ctypes.CDLL(None).puts(b"{}")'.format
    assert printed_by(f"{setup}; {say('one')}", "pass", say("two")) == ["one\n", "", "two\n"]


def test_a_kernel_prints_in_the_cell_that_waits_for_it():
    setup = "from cudalearn import cuda; from cudalearn.chapters.parallel_computing import hello"
    found = printed_by(setup, "hello[1, 1]()", "cuda.synchronize()")
    assert found == ["", "", "Hello from thread 0 of block 0\n"]
