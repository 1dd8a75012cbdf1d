"""The kernel, the cases and the form of starter that the chapter's exercises share."""

from collections.abc import Iterator
from textwrap import dedent
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.exercises.model import Case, floats
from cudalearn.pictures.source import source_of


@cuda.jit
def slow_square(a: Array) -> None:
    cuda.nanosleep(1_000_000)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        a[i] *= a[i]


def starter_with(given: tuple[Any, ...], rest: str, helper: str = "") -> str:
    imports = f"from cudalearn.chapters.streams import {helper}\n\n\n" * bool(helper)
    return f"{imports}{source_of(*given)}\n\n\n{dedent(rest).strip()}"


def vector_cases(rng: np.random.Generator, names: str = "ab", least: int = 9) -> Iterator[Case]:
    for size in (least, least + 5, 257, 1003):
        yield Case(f"{size} elements", {name: floats(rng, size) for name in names})


def row_cases(rng: np.random.Generator, name: str) -> Iterator[Case]:
    for rows, columns in ((3, 4), (4, 33), (7, 70)):
        yield Case(f"{rows} rows of {columns}", {name: floats(rng, rows, columns)})
