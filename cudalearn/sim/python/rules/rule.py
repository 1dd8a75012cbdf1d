"""The shape of a rule, and help for writing them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, TypeVar

from numba.core import errors, types, typing
from numba.core.typing import templates

from cudalearn.sim import symbols
from cudalearn.sim.python import objects
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.functions import Function
from cudalearn.sim.python.kinds import BFLOAT16, DIM3, dtype_of
from cudalearn.sim.python.numbers import Emitter
from cudalearn.sim.python.refusal import Refusal, Type, listed
from cudalearn.sim.python.values import Value

Maker = TypeVar("Maker", bound=Callable[..., "Rule"])


@dataclass(frozen=True)
class Rule:
    """One use of a function, for given argument types.

    `emit` gets the builder and the value of each argument, cast to `parameters` if there are any.
    A method's owner is its first argument.
    """

    result: Type
    emit: Callable[..., Value]
    parameters: Sequence[Type] | None = None

    def apply(self, builder: Builder, operands: Sequence[tuple[Value, Type]]) -> Value:
        wanted = self.parameters or [given for _, given in operands]
        pairs = zip(operands, wanted, strict=True)
        return self.emit(builder, *(builder.cast(*operand, target) for operand, target in pairs))


RULES: dict[int, Callable[..., Rule]] = {}
"""By the id of a Python callable: what takes its argument types and gives the rule."""


def rule_for(*callables: Any) -> Callable[[Maker], Maker]:
    """Registers a rule maker. A string stands for that name below `cuda`."""

    def register(maker: Maker) -> Maker:
        for target in callables:
            if isinstance(target, str):
                target = symbols.SYMBOLS.get(target) or symbols.add(target)
            RULES[id(target)] = maker
        return maker

    return register


def invoke(builder: Builder, function: Any, *operands: tuple[Value, Type]) -> tuple[Value, Type]:
    """Emits a call of another function that has a rule."""
    rule = RULES[id(function)](*(given for _, given in operands))
    return rule.apply(builder, operands), rule.result


def charge(builder: Builder, flops: int, result: Type) -> None:
    real = types.float16 if result is BFLOAT16 else getattr(result, "underlying_float", result)
    builder.charge(flops, dtype_of(real) if isinstance(real, types.Float) else None)


def computed(
    result: Type, function: Emitter, parameters: Sequence[Type] | None = None, flops: int = 0
) -> Rule:
    """What counts as one instruction. Any other rule is bookkeeping, unless it charges itself."""

    def emit(builder: Builder, *operands: Value) -> Value:
        charge(builder, flops, result)
        return function(builder, *operands)

    return Rule(result, emit, parameters)


def by_numpy(function: Any, result: Type, parameters: Sequence[Type], flops: int = 0) -> Rule:
    """One instruction that the IR has no operation for."""
    is_several = isinstance(result, types.BaseTuple)

    def emit(builder: Builder, *operands: Value) -> Value:
        arguments = zip(operands, parameters, strict=True)
        found = builder.numpy(function, result if is_several else [result], *arguments)
        return found if is_several else found[0]

    return computed(result, emit, parameters, flops)


def known(value: Any, result: Type | None = None) -> Rule:
    """A result that is known when compiling."""
    result = objects.type_of(value) if result is None else result
    return Rule(result, lambda builder, *_: objects.load(builder, value, result))


def called(function: Function, parameters: tuple[Type, ...]) -> Rule:
    def emit(builder: Builder, *operands: Value) -> Value:
        return builder.unit.call(builder, function.typed(parameters), operands)

    return Rule(function.result(parameters), emit, parameters)


as_function = cache(Function)


def inlined(python: Callable[..., Any], *arguments: Type) -> Rule:
    """A function of `library`, simulated like any device function."""
    try:
        return called(as_function(python), tuple(map(types.unliteral, arguments)))
    except Refusal as refusal:
        refusal.sites.clear()
        raise


@cache
def stock_context() -> Any:
    """Numba's typing as it comes, to ask about operators and array views."""
    context = typing.Context()
    context.refresh()
    return context


@cache
def _templates(function: Any) -> list[Any]:
    stock_context()
    # Overloads are left out: asking one compiles it for the CPU.
    return [
        template
        for target, function_type in templates.builtin_registry.globals
        if target is function
        for template in getattr(function_type, "templates", ())
        if not hasattr(template, "_overload_func") and template.__module__.startswith("numba.core")
    ]


@lru_cache(4096)
def numba_signature(function: Any, *arguments: Type) -> Any:
    """How Numba types a call of an operator or a builtin, or None if it does not."""
    plain = tuple(map(types.unliteral, arguments))
    for template in _templates(function):
        try:
            if signature := template(stock_context()).apply(plain, {}):
                return signature
        except (errors.NumbaError, TypeError, ValueError):
            continue
    return None


def best_match(
    name: str, candidates: Sequence[Sequence[Type]], *arguments: Type
) -> tuple[Type, ...]:
    """The parameter list that the arguments convert to best, by Numba's ranking."""
    cases = [typing.signature(types.none, *candidate) for candidate in candidates]
    plain = tuple(map(types.unliteral, arguments))
    if (found := stock_context().resolve_overload(name, cases, plain, {})) is None:
        raise unsuitable(name, *arguments)
    return tuple(found.args)


def unsuitable(name: str, *arguments: Type) -> Refusal:
    has_array = any(isinstance(argument, types.Array) for argument in arguments)
    cure = "A kernel works on one element at a time. Index the array first." if has_array else ""
    if DIM3 in arguments:
        cure = "Pick an axis, as in cuda.blockDim.x."
    return Refusal(f"{name} cannot take {listed(arguments)}", cure)
