import sys

import nbformat
import pytest
from nbclient import NotebookClient

import cudalearn
from cudalearn import backend
from cudalearn.backend import probing

choose = backend.name.__wrapped__


@pytest.mark.parametrize(
    ("driver", "words"),
    [((11, 8), "Update it"), ((12, 4), "--extra cu12"), ((13, 0), "--extra cu13")],
)
def test_an_unusable_driver_is_explained(monkeypatch, capsys, driver, words):
    monkeypatch.setenv(backend.VARIABLE, "auto")
    monkeypatch.setattr(probing, "driver_version", lambda: driver)
    monkeypatch.setattr(probing, "installed_version", lambda _: None)
    assert choose() == "sim"
    assert capsys.readouterr().err.count(words) == 1
    monkeypatch.setenv(backend.VARIABLE, "GPU")
    with pytest.raises(backend.BackendError, match=words):
        choose()


def test_having_no_driver_is_not_worth_a_word(monkeypatch, capsys):
    monkeypatch.delenv(backend.VARIABLE, raising=False)
    monkeypatch.setattr(probing, "driver_version", lambda: None)
    assert (choose(), capsys.readouterr().err) == ("sim", "")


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
