"""The typing context: it answers Numba's type inference from the rules."""

import operator
from functools import cache
from typing import Any

from numba.core import types, typing

from cudalearn.sim.python import objects
from cudalearn.sim.python.refusal import Type
from cudalearn.sim.python.rules import attributes, calls, indexing, iteration


class Context(typing.Context):
    """Nothing is registered with Numba, so nothing leaks into `numba.njit`."""

    def resolve_value_type(self, value: Any) -> Type:
        return objects.type_of(value)

    def resolve_function_type(self, callee: Any, arguments: Any, keywords: Any) -> Any:
        if callee == "getiter":
            return typing.signature(iteration.iterator_type(*arguments), *arguments)
        if callee == "iternext":
            return typing.signature(types.Pair(arguments[0].yield_type, types.boolean), *arguments)
        if not isinstance(callee, types.Type):
            callee = objects.type_of(callee)
        rule = calls.resolve(callee, tuple(arguments), dict(keywords))
        return typing.signature(rule.result, *arguments)

    def resolve_getattr(self, owner: Type, name: str) -> Type:
        return attributes.resolve(owner, name).result

    def resolve_setattr(self, owner: Type, name: str, value: Type) -> Any:
        return typing.signature(
            attributes.resolve_assignment(owner, name, value).result, owner, value
        )

    def resolve_static_getitem(self, value: Type, index: Any) -> Any:
        rule = indexing.static_item(value, index)
        return rule and typing.signature(rule.result, value)

    def resolve_static_setitem(self, *_: Any) -> None:
        return None

    def resolve_setitem(self, target: Type, index: Type, value: Type) -> Any:
        return self.resolve_function_type(operator.setitem, (target, index, value), {})


@cache
def context() -> Context:
    return Context()
