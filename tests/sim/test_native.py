"""The subset of Python means in machine code what it means in Python."""

import ctypes
import itertools

import platformdirs
import pytest

from cudalearn.sim.native import translation
from cudalearn.sim.native.compiling import Library


def halved(n: int) -> int:
    return n >> 1


def tangle(a: int, b: int) -> int:
    total = steps = 0
    for k in range(a, b + 5):
        if k & 3 == 1 and not b < 0:
            continue
        if k > 9 or total < -50:
            break
        total += halved(k) * -3 if k != a else ~k ^ b
    while steps < 7:
        a, b = b, max(a, b) - min(a, 2)
        steps += 1 + (a >= b)
    return total + (a << 2 | 1) + (steps // 2) % 3


def makes_a_list(a: int, b: int) -> int:
    return [a, b][0]


def entry(library):
    return ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(library.address(translation.name_of(tangle)))


@pytest.mark.parametrize("is_optimised", [False, True])
def test_translated_code_agrees_with_python(is_optimised):
    library = Library.compiled(translation.translate(tangle), is_optimised)
    for pair in itertools.product(range(-20, 20), repeat=2):
        assert entry(library)(*pair) == tangle(*pair)


def test_code_outside_the_subset_is_refused_by_name():
    with pytest.raises(SyntaxError, match=r"`\[a, b\]` is outside the subset"):
        translation.translate(makes_a_list)


def test_stored_code_is_used_again_unless_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path)
    text = translation.translate(tangle)
    assert Library.stored(text) is None
    Library.compiled_and_stored(text)
    library = Library.stored(text)
    assert entry(library)(3, 4) == tangle(3, 4)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-1])
    assert Library.stored(text) is None


def test_a_cache_folder_that_cannot_be_made_is_no_obstacle(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "file" / "cache")
    library = Library.compiled_and_stored(translation.translate(tangle))
    assert entry(library)(3, 4) == tangle(3, 4)
