"""`for` loops and what they run over."""

import operator
from functools import partial, reduce

import numpy as np
from numba import literal_unroll
from numba.core import types

from cudalearn.sim.ir.program import I64, Block, Branch, Register
from cudalearn.sim.python import views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import present
from cudalearn.sim.python.refusal import Refusal, Type, describe
from cudalearn.sim.python.rules import indexing
from cudalearn.sim.python.rules.rule import Rule, invoke, numba_signature, rule_for, unsuitable
from cudalearn.sim.python.values import ONE, ZERO, Cursor, Value


def iterator_type(iterable: Type) -> Type:
    plain = types.unliteral(present(iterable))
    if isinstance(plain, types.Array) and not plain.ndim:
        raise Refusal("an array with no axes cannot be looped over")
    if isinstance(plain, types.Array | types.BaseTuple | types.RangeType | types.IteratorType) and (
        found := getattr(plain, "iterator_type", None)
    ):
        return found
    cure = (
        "Use range(...)." if isinstance(plain, types.Integer) else "Its items must have one type."
    )
    raise Refusal(f"{describe(iterable)} cannot be looped over", cure)


def new_iterator(builder: Builder, length: Value, source: Value) -> Cursor:
    position = builder.register(I64, is_variable=True)
    position.is_natural = True
    builder.assign(position, ZERO)
    return Cursor(position, builder.kept(length), builder.kept(source))


def start(builder: Builder, iterable: Value, of: Type) -> Value:
    iterable, of = builder.cast(iterable, of, present(of)), types.unliteral(present(of))
    if isinstance(of, types.IteratorType):
        return iterable
    if isinstance(of, types.RangeType):
        return new_iterator(builder, views.range_length(builder, *iterable), iterable)
    length, _ = invoke(builder, len, (iterable, of))
    return new_iterator(builder, length, iterable)


def _remaining(builder: Builder, iterator: Cursor) -> Value:
    return builder("sub", iterator.length, iterator.position)


def _item(b: Builder, of: Type, source: Value, position: Value) -> Value:
    def further(inner: Type, iterator: Cursor) -> Value:
        return _item(b, inner, iterator.source, b("add", iterator.position, position))

    if isinstance(of, types.RangeIteratorType):
        first, _, step = source
        return b.cast(b("add", first, b("mul", position, step)), types.int64, of.yield_type)
    if isinstance(of, types.ArrayIterator):
        return invoke(b, operator.getitem, (source, of.array_type), (position, types.int64))[0]
    if isinstance(of, types.UniTupleIter):
        return indexing.pick(b, source, position)
    if isinstance(of, types.EnumerateType):
        return b("add", source[1], position), further(of.source_type, source[0])
    if isinstance(of, types.ZipType):
        return tuple(map(further, of.source_types, source))
    if isinstance(of, types.NumpyNdIndexType):
        return views.unravel(b, position, source)
    index = views.unravel(b, position, source.shape)
    index_type = types.UniTuple(types.int64, of.array_type.ndim)
    value, _ = invoke(b, operator.getitem, (source, of.array_type), (index, index_type))
    return (index, value) if isinstance(of, types.NumpyNdEnumerateType) else value


def _advance(builder: Builder, iterator: Cursor, of: Type) -> Value:
    item = builder.kept(_item(builder, of, iterator.source, builder.snapshot(iterator.position)))
    assert isinstance(iterator.position, Register)
    builder.assign(iterator.position, builder("add", iterator.position, 1))
    return item


def advance_or_leave(builder: Builder, iterator: Cursor, of: Type, after_loop: Block) -> Value:
    body = builder.new_block()
    builder.charge()
    has_more = builder("lt", iterator.position, iterator.length)
    builder.branch(has_more, body, after_loop, for_loop=True)
    if isinstance(test := builder.block.end, Branch):
        test.asks_to_unroll, builder.unrolls_next_loop = builder.unrolls_next_loop, False
    builder.block = body
    return _advance(builder, iterator, of)


def unpack(builder: Builder, iterable: Value, of: Type, count: int) -> Value:
    if isinstance(present(of), types.BaseTuple):
        return builder.cast(iterable, of, present(of))
    iterator = start(builder, iterable, of)
    wrong = builder("ne", _remaining(builder, iterator), count)
    builder.throw_if(wrong, ValueError, f"expected {count} values to unpack")
    return tuple(_advance(builder, iterator, iterator_type(of)) for _ in range(count))


@rule_for(range)
def _range(*bounds: Type) -> Rule:
    if (signature := numba_signature(range, *map(present, bounds))) is None:
        raise unsuitable("range", *bounds)

    def span(builder: Builder, *given: Value) -> Value:
        wide = [builder.convert(bound, I64) for bound in given]
        return (ZERO, *wide, ONE) if len(wide) == 1 else (*wide, ONE)[:3]

    return Rule(signature.return_type, span, signature.args)


def unroll(span: Type) -> Rule:
    if not isinstance(span, types.RangeType):
        raise Refusal(
            f"unroll needs a range, not {describe(span)}", "Write for k in unroll(range(...))."
        )

    def emit(builder: Builder, value: Value) -> Value:
        builder.unrolls_next_loop = True
        return value

    return Rule(span, emit)


@rule_for(literal_unroll, "literal_unroll")
def _literal_unroll(container: Type) -> Rule:
    return Rule(container, lambda _, value: value)


@rule_for(iter)
def _iter(iterable: Type) -> Rule:
    return Rule(iterator_type(iterable), lambda builder, value: start(builder, value, iterable))


@rule_for(next)
def _next(iterator: Type) -> Rule:
    if not isinstance(iterator, types.IteratorType):
        raise unsuitable("next", iterator)

    def emit(builder: Builder, value: Value) -> Value:
        builder.throw_if(builder("le", _remaining(builder, value), 0), StopIteration, "")
        return _advance(builder, value, iterator)

    return Rule(iterator.yield_type, emit)


@rule_for(enumerate)
def _enumerate(iterable: Type, start_at: Type | None = None) -> Rule:
    def emit(builder: Builder, value: Value, first: Value = ZERO) -> Value:
        inner = start(builder, value, iterable)
        return new_iterator(builder, _remaining(builder, inner), (inner, first))

    parameters = None if start_at is None else (iterable, types.int64)
    return Rule(types.EnumerateType(iterator_type(iterable)), emit, parameters)


@rule_for(zip)
def _zip(*iterables: Type) -> Rule:
    def emit(builder: Builder, *values: Value) -> Value:
        inner = tuple(start(builder, *pair) for pair in zip(values, iterables, strict=True))
        length = reduce(partial(builder, "min"), (_remaining(builder, each) for each in inner))
        return new_iterator(builder, length, inner)

    return Rule(types.ZipType([iterator_type(iterable) for iterable in iterables]), emit)


@rule_for(np.ndindex)
def _ndindex(*shape: Type) -> Rule:
    packed = len(shape) == 1 and isinstance(shape[0], types.BaseTuple)
    axes = len(shape[0] if packed else shape)

    def emit(builder: Builder, *values: Value) -> Value:
        extents = values[0] if packed else values
        return new_iterator(builder, views.product(builder, extents), extents)

    parameters = [types.UniTuple(types.int64, axes)] if packed else [types.int64] * axes
    return Rule(types.NumpyNdIndexType(axes), emit, parameters)


def over_elements(result: Type) -> Rule:
    return Rule(result, lambda b, view: new_iterator(b, views.size(b, view), view))


@rule_for(np.ndenumerate)
def _ndenumerate(array: Type) -> Rule:
    if not isinstance(array, types.Array):
        raise unsuitable("np.ndenumerate", array)
    return over_elements(types.NumpyNdEnumerateType(array))
