"""A hash of the code that an experiment times, so that a stale record is noticed.

It covers what the code does. Comments, docstrings, layout, the names of variables and helpers, and
the modules that they live in can all change without a new record.
"""

import ast
import hashlib
import inspect
import types
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.pictures.source import source_of

_TIMED_PACKAGES = ("cudalearn.chapters", "cudalearn.intrinsics")
_DATA = (int, float, str, np.generic, np.dtype, np.ndarray, tuple, list, dict)
_UNKNOWN = object()


def _unwrapped(value: Any) -> Any:
    return getattr(value, "py_func", getattr(value, "__wrapped__", value))


def _is_timed(value: Any) -> bool:
    if isinstance(value, types.ModuleType):
        return value.__name__.startswith(_TIMED_PACKAGES)
    return inspect.isfunction(value) and value.__module__.startswith(_TIMED_PACKAGES)


def _own_names(code: types.CodeType) -> set[str]:
    inner = (_own_names(c) for c in code.co_consts if isinstance(c, types.CodeType))
    return {*code.co_varnames, *code.co_cellvars}.union(*inner)


class _Function:
    """Resolves the names in one function's source."""

    def __init__(self, function: Any) -> None:
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        self._outer = function.__globals__ | dict(
            zip(function.__code__.co_freevars, cells, strict=True)
        )
        self._own = {"__name__", *_own_names(function.__code__)}
        self._numbers: dict[str, int] = {}

    def value_of(self, node: ast.AST) -> Any:
        """What a name from outside stands for, such as `STEPS` or `chapter.add`."""
        if isinstance(node, ast.Name) and node.id not in self._own:
            return _unwrapped(self._outer.get(node.id, _UNKNOWN))
        if isinstance(node, ast.Attribute):
            owner = self.value_of(node.value)
            if isinstance(owner, types.ModuleType) and _is_timed(owner):
                return _unwrapped(getattr(owner, node.attr))
        return _UNKNOWN

    def words_of(self, node: ast.AST) -> list[Any]:
        """The same on every Python version."""
        if isinstance(node, ast.FunctionDef | ast.Name | ast.arg):
            name = next(getattr(node, key) for key in ("name", "id", "arg") if hasattr(node, key))
            is_own = name in self._own or isinstance(node, ast.FunctionDef)
            return [self._numbers.setdefault(name, len(self._numbers)) if is_own else name]
        return [value for _, value in ast.iter_fields(node) if isinstance(value, str | int | float)]


def _children(node: ast.AST) -> list[ast.AST]:
    """Less the prose: a docstring, and the fixed text of an f-string."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
        children.remove(node.body[0])
    if isinstance(node, ast.JoinedStr):
        return [child for child in children if not isinstance(child, ast.Constant)]
    return children


class _Description:
    def __init__(self) -> None:
        self._seen: dict[Any, int] = {}

    def _of_node(self, node: ast.AST, function: _Function) -> Iterator[str]:
        value = function.value_of(node)
        if isinstance(value, (*_DATA, partial)) or _is_timed(value):
            yield from self.of(value)
            return
        children = _children(node)
        yield f"{type(node).__name__}{function.words_of(node)}{len(children)}"
        for child in children:
            yield from self._of_node(child, function)

    def _of_function(self, function: Any) -> Iterator[str]:
        if function in self._seen:
            yield f"function {self._seen[function]}"
            return
        self._seen[function] = len(self._seen)
        if function.__name__ == "<lambda>":  # its source is a part of some other statement
            names = (*function.__code__.co_names, *function.__code__.co_freevars)
            tree: ast.AST = ast.Tuple([ast.Name(name, ast.Load()) for name in names], ast.Load())
        else:
            tree = ast.parse(source_of(function))
        yield from self._of_node(tree, _Function(function))

    def of(self, value: Any) -> Iterator[str]:
        value = _unwrapped(value)
        if isinstance(value, np.ndarray):
            yield value.tobytes().hex()
        elif isinstance(value, tuple | list | dict):
            for part in value.items() if isinstance(value, dict) else value:
                yield from self.of(part)
        elif isinstance(value, partial):
            yield from self.of((value.func, value.args, value.keywords))
        elif isinstance(value, _DATA):
            yield str(value)
        elif inspect.isfunction(value) and _is_timed(value):
            yield from self._of_function(value)


def fingerprint(*values: Any) -> str:
    """Covers the functions' source, and every kernel and constant of the workbook they reach."""
    return hashlib.sha256("\n".join(_Description().of(values)).encode()).hexdigest()[:16]
