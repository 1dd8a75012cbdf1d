import pytest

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
