"""Finds the rule for a call, whatever is called."""

import inspect
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from typing import Any

from numba.core import errors, types, typing

from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.functions import Function, function_of, is_dispatcher
from cudalearn.sim.python.kinds import Method, Thing
from cudalearn.sim.python.refusal import (
    NO_ALLOCATION,
    Mismatch,
    NotSimulated,
    Refusal,
    Type,
    describe,
    listed,
)
from cudalearn.sim.python.rules import python_builtins
from cudalearn.sim.python.rules.rule import RULES, Rule, as_function, called, stock_context
from cudalearn.sim.python.values import Value

_VALID_BUT_NOT_SIMULATED = {
    *"carray farray hash map filter getattr hasattr literally".split(),
    *(f"np.{name}" for name in "nditer fill_diagonal isscalar iscomplex isreal angle".split()),
    *(f"np.{name}" for name in "iscomplexobj isrealobj broadcast_shapes".split()),
}
_NUMBAS_OWN = (
    *"builtins math cmath _operator operator random time heapq numpy None".split(),
    *(
        f"numba.{cuda}{part}"
        for cuda in ("", "cuda.")
        for part in "core cpython misc np typed".split()
    ),
)
"""The modules whose functions Numba itself has taught to compile for the CPU."""
_TARGETS = ("cuda", "CUDA", "gpu", "GPU", "generic")
"""Of overloads, from the most specific."""
_MAKE_ARRAYS = (
    "zeros ones empty full array asarray arange linspace copy cumsum sort where stack".split()
)
_INSTEAD = {
    **{f"np.{name}{like}": NO_ALLOCATION for name in _MAKE_ARRAYS for like in ("", "_like")},
    **{
        f"np.{name}": f"Use math.{name}."
        for name in "sqrt exp floor ceil trunc isinf isfinite".split()
    },
    **{f"np.{name}": "Loop over the elements." for name in "max min amax amin dot matmul".split()},
    "np.absolute": "Use abs.",
    "np.power": "Use **.",
    "np.round": "Use round.",
    "np.clip": "Use min(max(x, low), high).",
    "prange": "Use range: the threads are the parallel loop.",
    "reversed": "Count down: range(n - 1, -1, -1).",
    "str": 'Give print the parts: print("thread", i).',
}
_signature_of = lru_cache(1024)(inspect.signature)


def resolve(callee: Type, arguments: tuple[Type, ...], keywords: dict[str, Type]) -> Rule:
    if isinstance(callee, Method):
        return _bound(callee.name, callee.rule, (callee.owner, *arguments), keywords, skip=1)
    if isinstance(callee, types.NumberClass):
        target = callee.instance_type
        return _bound(str(target), partial(python_builtins.convert, target), arguments, keywords)
    if isinstance(callee, types.NamedTupleClass):
        return python_builtins.named_tuple(callee.instance_class, arguments, keywords)
    if isinstance(callee, types.ExceptionClass):
        return Rule(types.none, lambda *_: None)
    if not isinstance(callee, Thing):
        raise Refusal(f"{describe(callee)} cannot be called", "Index with square brackets: a[i].")
    if maker := RULES.get(id(callee.thing)):
        return _bound(callee.name, maker, arguments, keywords)
    if is_dispatcher(callee.thing):
        return _device_call(function_of(callee.thing), arguments, keywords)
    if python := _overload_of(callee, arguments, keywords):
        return _device_call(as_function(python), arguments, keywords)
    raise _refusal_for(callee)


def _bound(
    name: str,
    maker: Callable[..., Rule],
    arguments: tuple[Type, ...],
    keywords: dict[str, Type],
    skip: int = 0,
) -> Rule:
    signature, given = _signature_of(maker), [*arguments, *keywords.values()]
    try:
        places = {key: len(arguments) + k for k, key in enumerate(keywords)}
        order = signature.bind(*range(len(arguments)), **places).args
    except TypeError:
        order = None
    if order is None or len(order) != len(given):
        expected = ", ".join(p for p in list(signature.parameters)[skip:] if not p.startswith("_"))
        raise Refusal(f"{name} takes ({expected}) but was given {listed(tuple(given[skip:]))}")
    rule = maker(*(given[place] for place in order))
    if not keywords:
        return rule
    return Rule(
        rule.result, lambda b, *values: rule.apply(b, [(values[k], given[k]) for k in order])
    )


def _cannot_be_passed(given: Type, wanted: Type) -> bool:
    """A kernel's own code may drop a fraction or an imaginary part, but a launch may not."""
    families = (types.Integer, types.Float, types.Complex)
    ranks = [k for of in (given, wanted) for k, kind in enumerate(families) if isinstance(of, kind)]
    return len(ranks) == 2 and ranks[0] > ranks[1]


def choose_signature(
    function: Function, given: tuple[Type, ...], is_inlined: bool = True
) -> tuple[Type, ...]:
    if not function.declared:
        return given
    cases = [typing.signature(types.none, *parameters) for parameters, _ in function.declared]
    plain = tuple(
        types.unliteral(getattr(t, "type", t) if isinstance(t, types.Optional) else t)
        for t in given
    )
    try:
        resolve_overload = partial(stock_context().resolve_overload, allow_ambiguous=is_inlined)
        found = resolve_overload(function.python, cases, plain, {})
    except (TypeError, errors.NumbaError):
        raise Mismatch(
            f"several signatures of `{function.python.__name__}` suit {listed(given)} equally well",
            "Convert the arguments, or add a signature for these types.",
        ) from None
    if found is None or (not is_inlined and any(map(_cannot_be_passed, plain, found.args))):
        wanted = function.declared[0][0] if found is None else found.args
        raise Mismatch(
            f"the signature of `{function.python.__name__}` asks for {listed(wanted)}, "
            f"but it was given {listed(given)}",
            "Convert the arguments, or drop the signature so that Numba works out the types.",
        )
    return tuple(found.args)


def _device_call(
    function: Function, arguments: tuple[Type, ...], keywords: dict[str, Type]
) -> Rule:
    signature, given = inspect.signature(function.python), [*arguments, *keywords.values()]

    def fold(values: list[Any], default: Callable[[Any], Any], star: Callable[[Any], Any]) -> Any:
        named = dict(zip(keywords, values[len(arguments) :], strict=True))
        return typing.fold_arguments(
            signature,
            tuple(values[: len(arguments)]),
            named,
            lambda _index, _parameter, value: value,
            lambda _index, _parameter, value: default(value),
            lambda _index, _parameter, rest: star(rest),
        )

    try:
        folded = fold(given, types.Omitted, types.StarArgTuple)
    except (errors.TypingError, TypeError):  # the second in Numba 0.60
        name = function.python.__name__
        raise Refusal(f"`{name}{signature}` was given {listed(tuple(given))}") from None
    if function.recursive:
        folded = tuple(map(types.unliteral, folded))
    rule = called(function, choose_signature(function, folded))

    def emit(builder: Builder, *operands: Value) -> Value:
        values = fold(list(operands), lambda _: None, tuple)
        return rule.apply(builder, list(zip(values, folded, strict=True)))

    return Rule(rule.result, emit)


def _templates_of(thing: Any) -> list[Any]:
    """What a program has told Numba about a function or class of its own."""
    if f"{getattr(thing, '__module__', None)}.".startswith(tuple(f"{m}." for m in _NUMBAS_OWN)):
        return []
    modules = ("numba.core.typing.templates", "numba.cuda.typing.templates")
    registries = (getattr(sys.modules.get(module), "builtin_registry", None) for module in modules)
    return [
        template
        for registry in filter(None, registries)
        for target, function_type in registry.globals
        for template in (getattr(function_type, "templates", ()) if target is thing else ())
    ]


def _overload_of(callee: Thing, arguments: tuple[Type, ...], keywords: dict[str, Type]) -> Any:
    """The Python body of a learner's own `@overload` or `@register_jitable` function."""
    templates = [t for t in _templates_of(callee.thing) if hasattr(t, "_overload_func")]
    for target, template in product(_TARGETS, templates):
        if template.metadata.get("target", "generic") == target and (
            python := template._overload_func(*map(types.unliteral, arguments), **keywords)
        ):
            return python
    return None


def _refusal_for(callee: Thing) -> Refusal:
    thing, name = callee.thing, callee.name
    home = getattr(thing, "__module__", None) or ""
    made_by_numba = type(thing).__module__.startswith("numba.")
    is_extension = any(not hasattr(t, "_overload_func") for t in _templates_of(thing))
    if name in _VALID_BUT_NOT_SIMULATED or made_by_numba or is_extension:
        return NotSimulated(name)
    if name.startswith("cuda."):
        return Refusal(
            f"{name} is for the host, not for kernels", "Call it before or after the launch."
        )
    if (
        name.startswith(("np.random", "random."))
        or type(getattr(thing, "__self__", 0)).__name__ == "Random"
    ):
        return Refusal("a kernel cannot use the host's random numbers", "Use numba.cuda.random.")
    if inspect.isfunction(thing) and not home.startswith(("numpy", "numba")):
        return Refusal(
            f"`{name}` is an ordinary Python function", "Put @cuda.jit(device=True) above it."
        )
    return Refusal(f"{name} is not available in kernels", _INSTEAD.get(name, ""))
